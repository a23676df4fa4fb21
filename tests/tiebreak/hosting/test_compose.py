"""No image is built here. The file is checked by Compose itself, and its commands run as plain processes."""

import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import zipfile
from contextlib import suppress

import psycopg
import pytest
import requests
import yaml

from tests.support.instance import wait_for
from tests.support.machines import ROOT, Background, machine, refusal
from tests.support.servers import Postgres, Redis, program
from tiebreak.jobs.kinds import QUEUES

SECRETS = {name: secrets.token_hex(32) for name in ("TIEBREAK_SECRET_KEY", "POSTGRES_PASSWORD", "REDIS_PASSWORD")}
PASSWORD = "a long enough phrase"
PUBLIC = "https://tiebreak.example.org"


def compose_config(folder, variables, *options):
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    words = [program("docker-compose"), *options, "config"]
    return subprocess.run(words, cwd=folder, env={"PATH": os.defpath}, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    done = compose_config(tmp_path_factory.mktemp("compose"), SECRETS | {"TIEBREAK_URL": PUBLIC}, "--profile", "gpu")
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout)["services"]


def test_every_part_is_there_with_a_health_check_and_only_the_web_port_is_published(services):
    assert set(services) == {"web", "scheduler", "postgres", "redis", "worker-gpu", *(f"worker-{q}" for q in QUEUES)}
    assert [name for name, service in services.items() if "ports" in service] == ["web"]
    assert "127.0.0.1" in str(services["web"]["ports"])
    assert [name for name, service in services.items() if "profiles" in service] == ["worker-gpu"]
    for service in services.values():
        assert service["healthcheck"]["test"]
        assert not {"container_name", "hostname", "network_mode", "user"} & set(service)  # `--scale` needs none set
    assert re.findall(r"^USER (.+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE) == ["10001"]


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_is_built_in(tmp_path, missing):
    done = compose_config(tmp_path, SECRETS | {missing: ""})
    assert done.returncode != 0
    assert "is missing from .env" in done.stderr


def installed_as_in_the_image(folder):
    """The wheel that comes of the files which .dockerignore lets in, unpacked."""
    source = folder / "source"
    source.mkdir()
    for name in re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    assert all(
        (source / name).exists() for name in re.findall(r"--constraint (\S+)", (ROOT / "Dockerfile").read_text())
    )
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=source, check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


class Proxy(requests.Session):
    """What a TLS proxy passes on from a browser, if it sets no header of its own."""

    def __init__(self, url):
        super().__init__()
        self.url, self.kept = url, {}

    def fetch(self, path, **form):
        headers = {"Origin": PUBLIC, "Cookie": "; ".join(f"{name}={value}" for name, value in self.kept.items())}
        headers["X-CSRFToken"] = self.kept.get("csrftoken", "")
        method = "POST" if form else "GET"
        reply = self.request(method, self.url + path, headers=headers, allow_redirects=False, timeout=60, **form)
        assert all(cookie.secure for cookie in reply.cookies)
        self.kept |= reply.cookies.get_dict()
        return reply


def test_the_commands_run_a_team_server_from_an_empty_database(services, tmp_path):
    class ComposedPostgres(Postgres):
        def command(self):
            return [*super().command(), *services["postgres"]["command"][1:]]

    class ComposedRedis(Redis):
        url = property(lambda self: f"redis://:{SECRETS['REDIS_PASSWORD']}@127.0.0.1:{self.port}/0")

        def command(self):
            return [*services["redis"]["command"], "--bind", "127.0.0.1", "--port", str(self.port)]

    with ComposedPostgres() as postgres, ComposedRedis() as redis, Background() as background:
        host = machine(tmp_path / "host", PYTHONPATH=str(installed_as_in_the_image(tmp_path)))
        here = {"postgres:5432": "127.0.0.1:5432", "redis:6379": "127.0.0.1:6379", "0.0.0.0": "127.0.0.1"}
        ports = {"5432": postgres.port, "6379": redis.port, "8000": host.port}

        def local(text):
            for name, address in here.items():
                text = text.replace(name, address)
            return re.sub(r"\b(5432|6379|8000)\b", lambda port: str(ports[port[0]]), text)

        def words(listed):
            programs = {"tiebreak": host.program, "python": [sys.executable], "pg_isready": [program("pg_isready")]}
            return [*programs.get(listed[0], listed[:1]), *map(local, listed[1:])]

        def healthy(name):
            kind, *test = services[name]["healthcheck"]["test"]
            test = words(test if kind == "CMD" else ["sh", "-c", *test])
            environment = host.environment | {"REDISCLI_AUTH": services["redis"]["environment"]["REDISCLI_AUTH"]}
            return subprocess.run(test, env=environment, cwd=host.folder, capture_output=True).returncode == 0

        with psycopg.connect(postgres.url, autocommit=True) as admin:
            admin.execute("CREATE DATABASE tiebreak")  # as its image does
        host.environment |= {name: local(value) for name, value in services["web"]["environment"].items()}
        ours = [name for name, service in services.items() if "build" in service and "profiles" not in service]
        assert not healthy("web")
        processes = {name: background.start(host, words(services[name]["command"]), name) for name in ours}  # at once
        for process in processes.values():
            wait_for(lambda process=process: "Started as" in process.log.read_text() or process.poll() is not None, 300)
            assert process.poll() is None, process.log.read_text()
        assert [name for name in [*ours, "postgres", "redis"] if not healthy(name)] == []
        with psycopg.connect(host.environment["DATABASE_URL"]) as database:
            twice = "SELECT app, name FROM django_migrations GROUP BY 1, 2 HAVING COUNT(*) > 1"
            assert database.execute(twice).fetchall() == []
            with suppress(psycopg.IntegrityError):
                database.execute("INSERT INTO collection_post (text) VALUES ('marmalade')")
        assert "no issues" in host.attempt("check", "--deploy", "--fail-level", "WARNING").stdout

        browser, link = Proxy(host.url), host.run("admin")["link"]
        assert link.startswith(PUBLIC)
        link = link.removeprefix(PUBLIC)
        assert browser.fetch(link).headers["Strict-Transport-Security"]
        assert browser.fetch(link, data={"username": "ada", "password1": PASSWORD, "password2": PASSWORD}).is_redirect
        plain = requests.get(host.url + "/sign-in/", headers={"X-Forwarded-Proto": "http"}, allow_redirects=False)
        assert plain.headers["Location"] == f"{PUBLIC}/sign-in/"
        assert requests.get(host.url, headers={"Host": "other.example.org"}, timeout=60).status_code == 400
        assert "Everything is running" in browser.fetch("/status/").text

        host.run("project", "create", "study")
        host.python("from tiebreak.jobs.lifecycle import *; start_job('snapshot', Project.objects.get(), {})")
        wait_for(lambda: "(snapshot) is failed" in processes["worker-default"].log.read_text())  # there is no gold
        assert "Freeze" in browser.fetch("/status/").text
        assert browser.fetch("/p/study/pool/?q=marmalade").ok
        assert browser.fetch(link, data={"username": "ada"}).status_code == 404

        processes["worker-training"].send_signal(signal.SIGTERM)
        assert processes["worker-training"].wait(60) == 0
        assert "No “training” process" in refusal(host, "status", "--check", "training")
        assert "No worker is running for the queue “training”" in browser.fetch("/status/").text

        redis.kill()
        assert "Redis cannot be reached" in browser.fetch("/status/").text
        wait_for(lambda: "celery" in processes["worker-default"].log.read_text())

        logs = "".join(file.read_text() for file in [*host.folder.glob("*.log"), postgres.folder / "log"])
        assert "GET /p/<slug>/pool/ gave 200" in logs
        assert "violates not-null" in logs
        private = ["marmalade", PASSWORD, link.split("/")[-2], browser.kept["tiebreak"], "Traceback", *SECRETS.values()]
        assert [each for each in private if each in logs] == []
