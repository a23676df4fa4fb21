"""A PostgreSQL and a Redis of a test's own, which it may kill and start again.

with Postgres() as postgres, Redis() as redis:
    instance = Instance(folder, postgres.new_database(), redis.url)
"""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
import pytest
import redis

from tests.support.instance import wait_for


def program(name):
    """Debian keeps PostgreSQL's programs off the path."""
    newest = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda folder: -float(folder.parent.name))
    return shutil.which(name, path=os.pathsep.join([*map(str, newest), *os.get_exec_path()])) or pytest.skip(
        f"{name} is not installed"
    )


def kill_family(pid):
    """End a process and all that it started, with no chance to tidy up."""
    family = [psutil.Process(pid)]
    family[0].suspend()  # so that it starts no more
    family += family[0].children(recursive=True)
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_for(lambda: all(map(is_gone, family)))


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Service:
    user = None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="tiebreak-server-"))  # others cannot enter pytest's folders
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.prepare()
        self.start()
        return self

    def __exit__(self, *_):
        self.process.send_signal(self.stop_signal)
        self.process.wait()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        log = self.folder / "log"
        with log.open("ab") as out:
            self.process = subprocess.Popen(self.command(), cwd=self.folder, user=self.user, stdout=out, stderr=out)
        wait_for(lambda: self.process.poll() is not None or self.answers())
        assert self.process.poll() is None, log.read_text()

    def kill(self):
        kill_family(self.process.pid)
        self.process.wait()


class Postgres(Service):
    user = "nobody" if os.geteuid() == 0 else None  # it will not run as root
    stop_signal = signal.SIGQUIT

    def prepare(self):
        self.url = f"postgres://tiebreak@127.0.0.1:{self.port}/postgres"
        if self.user:
            shutil.chown(self.folder, self.user)
        options = "--pgdata data --username tiebreak --auth trust --encoding UTF8 --no-locale --no-sync"
        words = [program("initdb"), *options.split()]
        subprocess.run(words, cwd=self.folder, user=self.user, check=True, capture_output=True)

    def command(self):
        # What a killed process has written stays with the kernel, so it need not wait for the disk.
        return [program("postgres"), "-D", "data", "-F", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True

    def new_database(self):
        """Returns its URL."""
        name = f"instance_{secrets.token_hex(4)}"
        with psycopg.connect(self.url, autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {name}")
        return self.url.removesuffix("postgres") + name


class Redis(Service):
    """It saves nothing, so a kill loses every message."""

    stop_signal = signal.SIGKILL

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def answers(self):
        with suppress(redis.ConnectionError), redis.Redis.from_url(self.url) as client:
            return client.ping()
