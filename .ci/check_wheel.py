"""Builds the wheel, installs it read-only outside the checkout, and runs the demo from there.

The dependencies come from the running environment, which saves installing them twice.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

CHECKOUT = Path(__file__).resolve().parents[1]
SOURCE = CHECKOUT / "src"


def pip(*arguments):
    quiet = ["--quiet", "--disable-pip-version-check", "--no-deps"]
    subprocess.run([sys.executable, "-m", "pip", *arguments, *quiet], check=True)


with TemporaryDirectory() as temporary:
    home = Path(temporary)
    site = home / "site"
    pip("wheel", CHECKOUT, "--wheel-dir", home)
    pip("install", *home.glob("*.whl"), "--target", site, "--no-compile")
    assert (site / "veilmeter/py.typed").exists()
    pages = [path.relative_to(SOURCE) for path in SOURCE.glob("veilmeter/web/*/static/**/*")]
    assert pages
    assert not [path for path in pages if not (site / path).exists()]
    # Root ignores permissions, so a file takes the place of each folder that a cache would go in.
    for package in site.rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    installed = sorted(site.rglob("*"))
    for path in installed:
        path.chmod(path.stat().st_mode & ~0o222)

    environment = os.environ | {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(home / "cache")}
    options = {"cwd": home, "env": environment, "check": True}
    where = "import sys, veilmeter; sys.exit(not veilmeter.__file__.startswith(sys.argv[1]))"
    subprocess.run([sys.executable, "-c", where, site], **options)
    start = time.monotonic()
    subprocess.run([site / "bin/veilmeter", "demo"], **options)

    result = json.loads((home / "veilmeter-demo/result.json").read_text())
    assert len(result["summary"]) == 302
    assert (home / "veilmeter-demo/report.html").stat().st_size
    assert sorted(site.rglob("*")) == installed
    print(f"The installed wheel compiled and ran the demo in {time.monotonic() - start:.0f} s.")
