"""Face detection, linking and recognition, and their model files."""
