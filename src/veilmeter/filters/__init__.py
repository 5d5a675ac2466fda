"""Privacy filters and their settings."""
