"""The mail source for Microsoft Graph. It sends only GET requests."""
