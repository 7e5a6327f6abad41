"""Sources of mail: mail servers and imported files."""
