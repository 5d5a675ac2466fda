"""The work behind each command, free of files written and of presentation."""
