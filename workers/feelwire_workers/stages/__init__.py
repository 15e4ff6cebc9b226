"""What the workers do in each turn of the loop."""
