"""The SQLite file, and the tables that every kind of memory shares."""
