"""What X and Bluesky send, live or captured in a file."""
