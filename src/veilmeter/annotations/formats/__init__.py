"""One small reader for each format; `annotations.detect` chooses among them."""
