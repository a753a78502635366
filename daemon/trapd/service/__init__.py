"""The running trap: its schedule, its capture cycle and the way in for commands."""
