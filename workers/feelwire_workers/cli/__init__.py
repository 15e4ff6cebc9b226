"""The `feelwire` command."""
