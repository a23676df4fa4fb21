"""Tiebreak as real processes, with a data folder, a database and a broker of its own."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import psycopg
import pytest


def wait_for(condition, seconds=90):
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause := min(1.2 * pause, 0.25))
    return result


class Instance:
    def __init__(self, folder, database_url="", redis_url=""):
        self.folder, self.home = folder, folder / "home"
        self.environment = os.environ | {
            "TIEBREAK_HOME": str(self.home),
            "DATABASE_URL": database_url,
            "REDIS_URL": redis_url,
        }
        self.program = [sys.executable, "-m", "tiebreak"]
        self.server = None
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def attempt(self, *words, timeout=300):
        words = [*self.program, *map(str, words)]
        return subprocess.run(
            words, env=self.environment, cwd=self.folder, capture_output=True, text=True, timeout=timeout
        )

    def run(self, *words):
        done = self.attempt(*words, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def python(self, code, timeout=300):
        """Run code with the instance's database at hand, and return what it prints."""
        done = self.attempt("shell", "--no-imports", "--command", code, timeout=timeout)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def start(self, *options):
        """Returns what `serve` prints: its `url` and, at first, a `link`."""
        with (self.folder / "server.log").open("ab") as log:
            self.server = subprocess.Popen(
                [*self.program, "serve", "--port", str(self.port), "--json", *options],
                env=self.environment,
                cwd=self.folder,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        greeting = self.server.stdout.readline()
        assert greeting, (self.folder / "server.log").read_text()
        return json.loads(greeting)

    def kill(self):
        if self.server:
            with suppress(ProcessLookupError):
                os.killpg(self.server.pid, signal.SIGKILL)
            self.server.communicate()
            self.server = None


@contextmanager
def empty_database():
    """A new PostgreSQL database when the tests run on PostgreSQL, or else nothing."""
    if not (url := os.environ.get("TEST_DATABASE_URL")):
        yield ""
        return
    name = f"instance_{secrets.token_hex(4)}"
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        yield urlsplit(url)._replace(path=name).geturl()
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def instance(tmp_path):
    # Parallel test processes must not take each other's messages.
    number = 1 + int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 15
    redis_url = os.environ.get("TEST_REDIS_URL", "")
    with empty_database() as database_url:
        instance = Instance(
            tmp_path, database_url, redis_url and urlsplit(redis_url)._replace(path=str(number)).geturl()
        )
        yield instance
        instance.kill()
