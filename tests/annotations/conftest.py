import json

import pytest


@pytest.fixture
def save(tmp_path):
    """Write text, or anything else as JSON, and return the file."""

    def write(content, name="boxes.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return path

    return write
