"""Runs every benchmark of speed, or those named. Each prints Markdown tables.

    python -m benchmarks [commands sweep ...]

Set VEILMETER_TEST_DATA and VEILMETER_MODELS. `track` needs deface on the PATH.
"""

import shutil
import subprocess
import sys

ALL = [
    "commands",
    "sweep",
    "faces",
    "track",
    "apply",
    "audit",
    "boxes",
    "study",
    "review",
    "scaling",
]

for name in sys.argv[1:] or ALL:
    print(f"\n## {name}", flush=True)
    if name == "track" and not shutil.which("deface"):
        print("Not run: deface is not on the PATH.")
    else:
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
