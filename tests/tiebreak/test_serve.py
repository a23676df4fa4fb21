import os
import signal
import socket
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil
import requests

from tests.support.instance import wait_for
from tiebreak.jobs.machine import this_machine

ROOT = Path(__file__).parents[2]
HEAVY = {
    *("numpy", "pandas", "scipy", "sklearn", "statsmodels", "torch", "pyarrow", "celery", "sqlalchemy", "redis"),
    *("tweepy", "mastodon", "boto3", "xlsxwriter", "jsonschema", "drf_spectacular.openapi"),
}
START_JOB = """
from tiebreak.jobs.lifecycle import Job, Project, start_job
start_job("snapshot", Project.objects.get(), {})
"""
JOB_STATES = "from tiebreak.jobs.models import Job; print(*Job.objects.order_by('pk').values_list('state', flat=True))"


def worker(instance):
    children = psutil.Process(instance.server.pid).children()
    return next((child for child in children if child.is_running() and child.cmdline()[-1:] == ["default"]), None)


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def is_healthy(instance):
    with suppress(requests.ConnectionError):
        return requests.get(f"{instance.url}/healthz", timeout=60).ok


def test_serve_runs_jobs_replaces_what_is_killed_and_stops_everything_on_ctrl_c(instance):
    greeting = instance.start()
    assert "Create the admin account" in requests.get(greeting["link"], timeout=30).text
    assert requests.get(instance.url, timeout=30).url.endswith("/sign-in/?next=/")
    assert "Traceback" not in requests.get(f"{instance.url}/nowhere", timeout=30).text

    instance.run("project", "create", "study")
    assert not worker(instance)  # until its queue has a job
    instance.python(START_JOB)
    first = wait_for(lambda: worker(instance))
    wait_for(lambda: instance.python(JOB_STATES) == "failed")
    first.kill()
    # A job that the dead worker held, and one that comes while no worker runs. Both end, as there is no gold.
    held = f"Job.objects.filter(state='queued').update(state='running', claim='{this_machine()} {first.pid} a')"
    instance.python(START_JOB + held + START_JOB)
    wait_for(lambda: instance.python(JOB_STATES) == "failed failed failed")

    [granian] = [child for child in psutil.Process(instance.server.pid).children() if child.children()]
    serving = granian.children()
    granian.kill()
    wait_for(lambda: all(map(has_ended, serving)))
    wait_for(lambda: is_healthy(instance))

    family = psutil.Process(instance.server.pid).children(recursive=True)
    assert {os.getpgid(child.pid) for child in family} == {instance.server.pid}
    os.killpg(instance.server.pid, signal.SIGINT)
    assert instance.server.wait(30) == 0
    wait_for(lambda: all(map(has_ended, family)))


def test_the_web_server_and_the_scheduler_run_alone(instance):
    instance.run("project", "create", "study")
    instance.python(START_JOB + f"Job.objects.update(state='running', claim='{this_machine()} 99999999 a')")
    instance.start("--only", "web")
    assert is_healthy(instance)
    assert instance.python(JOB_STATES) == "running"
    instance.kill()

    instance.start("--only", "scheduler")
    wait_for(lambda: instance.python(JOB_STATES) == "queued")
    assert not is_healthy(instance)
    assert not psutil.Process(instance.server.pid).children()


def test_a_mistake_is_one_line_on_standard_error(instance):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        mistakes = {
            "Address already in use": ["serve", "--port", taken.getsockname()[1]],
            "required: username": ["member", "add", "study", "--json"],
            "no command “improt”": ["improt"],
        }
        for cause, words in mistakes.items():
            done = instance.attempt(*words)
            assert done.returncode != 0
            assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)
            assert cause in done.stderr


def test_start_up_imports_nothing_heavy(instance):
    steps = ("import tiebreak.jobs.kinds as kinds; kinds.chores()", "import tiebreak.serving, tiebreak.wsgi")
    loaded = instance.python("import sys\n" + "\n".join(f"{step}; print(*sys.modules)" for step in steps))
    for_a_job, for_the_server = (set(line.split()) for line in loaded.splitlines())
    assert not HEAVY & for_the_server
    assert not {"tiebreak.urls", "rest_framework", "requests"} & for_a_job


def test_help_needs_no_django(instance):
    instance.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    done = instance.attempt("--help")
    assert "serve" in done.stdout
    assert "tiebreak.home" in done.stderr
    assert "django" not in done.stderr


def test_the_wheel_works_from_any_folder(instance, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    instance.environment["PYTHONPATH"] = str(tmp_path / "site")
    assert instance.python("import tiebreak; print(tiebreak.__file__)").startswith(str(tmp_path / "site"))
    instance.run("project", "create", "study")
    instance.start()
    assert "Sign in" in requests.get(instance.url, timeout=30).text
    for file in ("base.css", "django_htmx/htmx-2.min.js", "admin/css/base.css"):
        assert requests.get(f"{instance.url}/static/{file}", timeout=30).status_code == 200
