"""Training the fast model, and reproducing the two papers behind it."""
