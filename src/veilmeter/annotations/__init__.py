"""Box files: one reader a format."""
