"""A rating study in the browser: its clips, its server, its votes and their analysis."""
