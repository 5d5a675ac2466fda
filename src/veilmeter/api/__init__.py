"""The public calls: each runs a job and writes its output."""
