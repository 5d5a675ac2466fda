"""Walks the bytes of media files, and lists what they hold besides the picture."""
