"""The destination for MySQL and MariaDB."""
