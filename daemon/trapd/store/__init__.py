"""What the trap keeps: counts and messages in SQLite, and photos beside them."""
