"""SQLite storage. Only `schema` and `queries` load SQLAlchemy, which is slow to import."""
