"""The hardware: cameras, lamps and the board itself; and a simulated trap."""
