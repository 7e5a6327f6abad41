"""HTTP plumbing shared by the API and the pages."""
