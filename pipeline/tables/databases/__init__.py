"""Tables in SQLite and PostgreSQL, through ADBC. Only a connection imports its driver."""
