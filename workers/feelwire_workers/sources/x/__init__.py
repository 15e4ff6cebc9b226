"""X, through tweepy: the filtered stream, and recent search."""
