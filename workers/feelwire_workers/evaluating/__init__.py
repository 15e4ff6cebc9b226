"""What `feelwire eval` and `feelwire train` show."""
