"""Serves one study until it is interrupted."""

import logging
import socket
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

import uvicorn

from veilmeter.core.errors import InputError
from veilmeter.rating.app import Study
from veilmeter.rating.database import open_database
from veilmeter.rating.design import MEDIA, Design
from veilmeter.rating.guard import Guard, link_key
from veilmeter.rating.questions import read_questions


def serve(folder: Path, host: str, port: int, ready: Callable[[str], object]) -> None:
    """`ready` gets the study's link once connections are accepted."""
    design, questions = Design.read(folder), read_questions(folder)
    for name in sorted(design.media()):
        if not (folder / MEDIA / name).is_file():
            raise InputError("is missing. Copy the whole study folder.", folder / MEDIA / name)
    with open_database(folder, design.id) as database, _listen(host, port) as listener:
        key = link_key(folder)
        config = uvicorn.Config(
            Guard(Study(folder, design, questions, database).app(), key),
            # An access log would hold addresses and the link.
            access_log=False,
            log_config=None,
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=60,
            timeout_graceful_shutdown=1,
        )
        config.load()
        ready(f"{_origin(listener)}/{key}/")
        # Ctrl-C is how a study ends.
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"cannot listen on {host}, port {port}: {error}. Choose another --port or --host."
        ) from error
    # Connections inherit this. Without it each reply waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _origin(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    address = ip_address(host)
    if not address.is_loopback:
        logging.getLogger("veilmeter").warning(
            "other machines can reach this study, which sends unprotected footage over plain "
            "HTTP. Outside a trusted network, put it behind an HTTPS proxy."
        )
    if address.is_unspecified:
        return f"http://{socket.gethostname()}:{port}"
    return f"http://[{host}]:{port}" if address.version == 6 else f"http://{host}:{port}"
