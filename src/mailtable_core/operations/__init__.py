"""The use cases, shared by the CLI, the API and the console pages. Services do not import them."""
