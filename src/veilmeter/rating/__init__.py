"""The rating study: its clips, server and votes."""
