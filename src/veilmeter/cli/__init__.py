"""The `veilmeter` command. Each command is a thin call of the library function of its name."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Sequence
from io import TextIOWrapper
from typing import Annotated

import typer

from veilmeter.cli.audit import audit
from veilmeter.cli.declare import RefusesRepeats
from veilmeter.cli.measuring import bodies, demo, evaluate, faces, recommend, report
from veilmeter.cli.publishing import apply, preview, track
from veilmeter.cli.review import review
from veilmeter.cli.study import study
from veilmeter.core.errors import VeilmeterError
from veilmeter.version import __version__

BAD_INPUT = 2
INTERRUPTED = 130

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"veilmeter {__version__}")
        raise typer.Exit


@app.callback()
def _veilmeter(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Does this anonymisation work, and what does it cost? Start with `veilmeter demo`."""


_MEASURING = demo, evaluate, faces, bodies, recommend
for _command in (*_MEASURING, track, review, apply, audit, preview, report):
    app.command(cls=RefusesRepeats)(_command)
app.add_typer(study, name="study")


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            # A name that the terminal's encoding lacks must not end the run.
            stream.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("veilmeter")
    handler = _ToStandardError()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        app(list(arguments), prog_name="veilmeter")
    except SystemExit as stop:
        return int(stop.code or 0)
    except VeilmeterError as error:
        logger.error("%s", error)
        return BAD_INPUT
    except OSError as error:
        logger.error("%s", f"{error.filename}: {error.strerror}." if error.filename else error)
        return BAD_INPUT
    finally:
        logger.removeHandler(handler)
    return 0


class _ToStandardError(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        # A warning given early comes again among the result's notes.
        if record.getMessage() in self._said:
            return
        self._said.add(record.getMessage())
        prefix = "" if record.levelno == logging.INFO else f"{record.levelname.lower()}: "
        # Looked up each time, because a progress bar swaps the stream to print above itself.
        print(prefix + record.getMessage(), file=sys.stderr)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # BLAS only ever gets one thread here, so it need not start a pool that spins while idle.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Searching Numba's and matplotlib's objects for cycles, as they load and again at exit, would
    # be a large part of a short command's time.
    gc.set_threshold(50_000)
    status = run(sys.argv[1:])
    gc.freeze()
    if status == INTERRUPTED:
        from veilmeter.core.output import discard_stages

        discard_stages()
        print("Stopped. Run the same command again to go on.", file=sys.stderr, flush=True)
        os._exit(status)  # an ordinary exit would wait for kernels that are still running
    sys.exit(status)
