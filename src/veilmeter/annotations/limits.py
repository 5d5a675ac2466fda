"""What a box file may hold. Each limit lies above the largest public data sets."""

MAX_BYTES = 512 << 20
MAX_TOML_BYTES = 16 << 20
MAX_BOXES = 10_000_000
MAX_PIXEL = 1_000_000
MAX_XML_DEPTH = 64
