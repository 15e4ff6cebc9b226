"""The command line and the long-running workers."""
