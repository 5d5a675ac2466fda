"""Serves a guarded application until it is interrupted."""

import logging
import socket
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address

import uvicorn

from veilmeter.core.errors import InputError
from veilmeter.web.guard import Guard


class Server(uvicorn.Server):
    """Keeps no access log, which would hold addresses and the link.

    Args:
        stopping: is called as it begins to stop, to cut long requests short.
    """

    def __init__(
        self, guard: Guard, listener: socket.socket, stopping: Callable[[], object] = lambda: None
    ) -> None:
        config = uvicorn.Config(
            guard,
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
        super().__init__(config)
        self._listener, self._stopping = listener, stopping
        self.link = f"{_origin(listener)}/{guard.key}/"

    def run_until_stopped(self, ready: Callable[[str], object]) -> None:
        """Until Ctrl-C or `stop`. `ready` gets the link once connections are accepted."""
        with suppress(KeyboardInterrupt):
            ready(self.link)
            self.run([self._listener])

    def stop(self) -> None:
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # A request that is cut off now is no fault to report.
        logging.getLogger("uvicorn.error").setLevel(logging.CRITICAL)
        self._stopping()
        await super().shutdown(sockets)


def announce(link: str) -> None:
    print(link, flush=True)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"cannot listen on {host}, port {port}: {error}. Choose another --port."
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
