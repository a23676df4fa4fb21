"""Supervises the web server and the workers. They stay in this process group, so that one kill ends them all."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException

import psutil
from django.conf import settings
from django.db import connection

from tiebreak.errors import Refusal
from tiebreak.jobs.kinds import QUEUES, chores
from tiebreak.jobs.lifecycle import STALE_AFTER, hand_back, sweep
from tiebreak.jobs.running import QUIET_HEARTBEAT_S

log = logging.getLogger(__name__)

TICK_S = 2
GRACE_S = 3
EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Server:
    def __init__(self, host: str, port: int) -> None:
        self.host, self.port = _free_address(host, port), port
        self.reachable_at = EVERY_INTERFACE.get(self.host, self.host)
        self.address = f"http://{_in_url(EVERY_INTERFACE.get(host, host))}:{port}"
        names = [*settings.ALLOWED_HOSTS, _in_url(host), _in_url(self.host)]
        if self.host in EVERY_INTERFACE:
            own = [address.address for card in psutil.net_if_addrs().values() for address in card]
            names += [socket.gethostname(), *map(_in_url, own)]
        self.environment = os.environ | {"TIEBREAK_ALLOWED_HOSTS": ",".join(names), "TIEBREAK_HOME": str(settings.HOME)}
        self.children: dict[str, subprocess.Popen[bytes]] = {}
        self.stopping = threading.Event()

    def run(self, on_ready: Callable[[], None]) -> None:
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            if (number := getattr(signal, name, None)) and (name != "SIGHUP" or not signal.getsignal(number)):
                signal.signal(number, lambda *_: self.stopping.set())  # `nohup` has set SIGHUP aside already
        try:
            self._spawn("web")
            if self._web_is_ready():
                on_ready()
                self._open_broker()
                for queue in QUEUES:  # only now, so that they do not slow the first page
                    self._spawn(queue)
                self._supervise()
        finally:
            self._stop()

    def _spawn(self, name: str) -> None:
        processes = 1 if connection.vendor == "sqlite" else min(os.cpu_count() or 1, 4)
        web = [
            *("granian", "tiebreak.wsgi:application", "--interface", "wsgi", "--no-ws", "--log-level", "error"),
            *("--host", self.host, "--port", str(self.port), "--workers", str(processes), "--blocking-threads", "4"),
            *("--workers-kill-timeout", "1"),
        ]
        words = web if name == "web" else ["tiebreak", "worker", name]
        # Not the user's folder, whose own modules could shadow ours. A checkout need not be installed.
        folder = settings.HOME if settings.ASSETS == settings.PACKAGE else settings.ASSETS
        self.children[name] = subprocess.Popen(
            [sys.executable, "-m", *words],
            cwd=folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
        )

    def _web_is_ready(self) -> bool:
        while not self.stopping.wait(0.02):
            if self.children["web"].poll() is not None:
                raise Refusal("The web server did not start; its message is above.")
            with suppress(OSError, HTTPException), closing(HTTPConnection(self.reachable_at, self.port, 30)) as client:
                client.request("GET", "/healthz")
                if client.getresponse().status == 200:
                    return True
        return False

    def _open_broker(self) -> None:
        """Create the SQLite broker's tables before the workers race to, and clear old messages, which it keeps."""
        if not settings.REDIS_URL:
            from tiebreak.jobs.broker import app

            with app.connection_for_write() as broker:
                for queue in QUEUES:
                    broker.default_channel.queue_declare(queue)
                    broker.default_channel.queue_purge(queue)
        sweep(ring_all=True)

    def _supervise(self) -> None:
        ticked_at = time.time()
        while not self.stopping.wait(TICK_S):
            # After a laptop has slept, every job looks silent until its next heartbeat.
            if time.time() - ticked_at > STALE_AFTER.total_seconds() / 2 and self.stopping.wait(2 * QUIET_HEARTBEAT_S):
                return
            for name, child in list(self.children.items()):
                if child.poll() is not None:
                    log.warning("The %s process ended with status %s, and is started again.", name, child.returncode)
                    self._spawn(name)
            for task in (sweep, *chores()):
                try:
                    task()
                except Exception:
                    log.exception("%s failed, and will be tried again.", task.__name__)
                    connection.close()
            ticked_at = time.time()

    def _stop(self) -> None:
        family = psutil.Process().children(recursive=True)
        for child in self.children.values():
            child.terminate()
        for survivor in psutil.wait_procs(family, timeout=GRACE_S)[1]:
            with suppress(psutil.NoSuchProcess):
                survivor.kill()
        psutil.wait_procs(family, timeout=GRACE_S)
        hand_back({process.pid for process in family})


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
