"""What a box file may hold. Each limit lies above the largest public data sets."""

MAX_BYTES = 1 << 30
MAX_BOXES = 20_000_000
#: Over a month at 30 frames a second.
MAX_FRAME = 100_000_000
MAX_PIXEL = 1_000_000
