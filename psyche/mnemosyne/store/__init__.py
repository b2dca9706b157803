"""`Store`, which gathers all tables, and the tables of what was said and done."""
