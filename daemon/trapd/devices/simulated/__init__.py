"""A simulated trap: it draws its own photos, and knows what is really on them."""
