"""What the trap tells the farm, and how it gets there."""
