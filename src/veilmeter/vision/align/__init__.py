"""Lines up any tool's output with its original, in place and in time."""
