"""When to take photos and when to light the lamp. Pure: every answer is for a given time."""
