"""Gets a PostgreSQL source tree, and builds it outside the project."""
