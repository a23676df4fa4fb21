"""The web server: Granian, in a child process."""

import gc
import multiprocessing
import os
import socket
import sys
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from importlib import import_module
from multiprocessing.process import BaseProcess
from typing import Any

import psutil
from django.conf import settings
from django.db import connection
lazy from granian.constants import Interfaces
lazy from granian.log import LogLevels
lazy from granian.server.mp import MPServer, WorkerProcess

from tiebreak.errors import Refusal
from tiebreak.hosting.logs import log_everything

EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "::": "::1"}
THREADS = 4
MOST_PROCESSES = 4


class WebServer:
    def __init__(self, host: str, port: int) -> None:
        self.host, self.port = _free_address(host, port), port
        self.address = f"http://{_in_url(EVERY_INTERFACE.get(host, host))}:{port}"
        names = [_in_url(host), _in_url(self.host)]
        if self.host in EVERY_INTERFACE:
            own = [address.address for card in psutil.net_if_addrs().values() for address in card]
            names += [socket.gethostname(), *map(_in_url, own)]
        settings.ALLOWED_HOSTS += names
        os.environ["TIEBREAK_ALLOWED_HOSTS"] = ",".join(settings.ALLOWED_HOSTS)

    def start(self, untouched: bool) -> BaseProcess:
        """A fork shares the loaded code, which halves the time to start and the memory.

        It is safe only on Linux, and from a process that is `untouched` by brokers, models and threads.
        """
        forking = untouched and sys.platform == "linux"
        processes = 1 if connection.vendor == "sqlite" else min(os.cpu_count() or 1, MOST_PROCESSES)
        if forking:
            import_module("tiebreak.wsgi")
            connection.close()
            gc.freeze()
        context = multiprocessing.get_context("fork") if forking else multiprocessing.get_context("spawn")
        process = context.Process(target=_serve, args=(self.host, self.port, processes, forking))
        process.start()
        return process

    def answers(self) -> bool:
        client = HTTPConnection(EVERY_INTERFACE.get(self.host, self.host), self.port, timeout=30)
        with suppress(OSError, HTTPException), closing(client):
            client.request("GET", "/healthz")
            return client.getresponse().status == 200
        return False


def _serve(host: str, port: int, processes: int, forking: bool) -> None:
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # standard output is for the greeting alone
    if forking:
        WorkerProcess._spawn_method = "fork"  # Granian has no option for it
    MPServer(
        "tiebreak.wsgi:application",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        websockets=False,
        workers=processes,
        workers_kill_timeout=1,
        blocking_threads=THREADS,
        blocking_threads_idle_timeout=600,  # a thread takes its database connection with it
        log_level=LogLevels.error,
        log_dictconfig={"loggers": {"_granian": {"handlers": [], "propagate": True}}},  # its own would quote errors
    ).serve(target_loader=_application, wrap_loader=False)  # its own loader would look in the user's folder


def _application() -> Any:
    def follow_granian() -> None:
        if granian := multiprocessing.parent_process():
            granian.join()
            os._exit(1)  # or an orphan would keep the port

    log_everything()
    threading.Thread(target=follow_granian, daemon=True).start()
    return import_module("tiebreak.wsgi").application


def _free_address(host: str, port: int) -> str:
    """Granian shares a port silently with whoever has it, so try it first."""
    if not 0 < port < 65536:
        raise Refusal(f"{port} is not a port: choose one from 1 to 65535.")
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        socket.create_server(address, family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise Refusal(f"Cannot listen on {host}:{port}: {cause}. Choose another with --host or --port.") from None
    return str(address[0])


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
