"""The dashboard, its JSON API and its metrics, for a trap or a hub."""
