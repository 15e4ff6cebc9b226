"""Where posts come from: a file, X or Bluesky."""
