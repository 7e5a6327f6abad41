"""The pages, rendered on the server. Forms and buttons are sent by htmx."""
