"""Oversized, deeply nested and over-compressed uploads, sent to a server whose memory and time are capped."""

import html
import re
import resource
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import psutil
import pytest

from tests.faults import bombs
from tests.faults.bombs import DEEP, MB
from tests.faults.live import CSRF, Live

MEMORY = 800 * MB  # beyond what a process has already
CPU_SECONDS = 20  # not the clock's, so a busy machine changes little. Most take a tenth of a second.
UNPACKS, NESTED = "unpacks to", "nested"

POSTS = {
    "one-line.csv.gz": (lambda: bombs.packed(b"a" * MB, 10_000), UNPACKS),
    "blank-lines.csv.zst": (lambda: bombs.zst(b"\n" * MB, 50_000), UNPACKS),
    "archive.zip": (lambda: bombs.zipped({"a.jsonl": [b"\n" * MB] * 60}), UNPACKS),
    "repeats.ods": (lambda: bombs.repeating_sheet(MB, 90), UNPACKS),
    "one-string.xlsx": (lambda: bombs.workbook("a" * MB, 3000), UNPACKS),
    "one-string.parquet": (lambda: bombs.parquet("a" * MB, 3000), UNPACKS),
    "lists.json": (lambda: b"[" * DEEP, NESTED),
    "objects.json": (lambda: b'{"a":' * MB, NESTED),
    "late.json": (lambda: b"[" + b'{"text": "%s"},' % (b"a" * 50_000) * 100 + b"[" * DEEP, NESTED),
    "just-parseable.jsonl": (lambda: b'{"text": "a", "x": %s}\n' % (b"[" * 300 + b"]" * 300) * 2, NESTED),
    "many-lists.jsonl": (lambda: b'{"text": "a", "x": [%s1]}\n' % (b"[]," * 2 * MB) * 2, "lists and objects"),
    "potato.json": (lambda: b'{"instance_id_ordering": ' + b"[" * DEEP, "Potato"),
    "wide.csv": (lambda: b"text," + b"ab," * MB, "20,000 columns"),
    "endless-row.csv": (lambda: b"id,text\n" + b'"%s\n",' % (b"a" * 100) * 250_000, "longer than the limit"),
}
YAML = {"nested": (lambda: b"models: " + b"[" * 2000, "nested too deeply"), "aliases": (bombs.aliases, "too large")}


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with Live(tmp_path_factory.mktemp("uploads")).running() as live:
        live.ask("type(team.manager).objects.filter(username='manager').update(is_superuser=True, is_staff=True)")
        yield live


@contextmanager
def capped(process):
    """The kernel enforces both caps. The process must live to tell why it refuses."""
    unlimited = resource.RLIM_INFINITY
    process.rlimit(psutil.RLIMIT_CORE, (0, 0))
    process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + MEMORY, unlimited))
    process.rlimit(psutil.RLIMIT_CPU, (int(sum(process.cpu_times()[:2])) + CPU_SECONDS, unlimited))
    yield
    assert process.is_running()


def upload(live, path, name, content, field="file", /, **form):
    """Returns the problems that the page shows."""
    with capped(live.web_processes()[-1]):
        page = live.manager.post(live.url + path, data=form, files={field: (name, content)})
    assert page.status_code == 200, live.log()
    return html.unescape(" ".join(re.findall(r'class="[^"]*error[^"]*"[^>]*>(?:\s*<li>)?([^<]*)', page.text)))


def test_posts_and_lexicons(live):
    unexplained = {}
    for name, (make, cause) in POSTS.items():
        content = make()
        if cause not in (problem := upload(live, "/p/study/import/", name, content)):
            unexplained[name] = problem
        assert upload(live, "/p/study/lexicons/", name, content), name
    assert unexplained == {}
    with live.voting() as crowd:
        assert not crowd.refusals


def test_schemes_and_recipes(live):
    for make, cause in YAML.values():
        assert cause in upload(live, "/p/study/scheme/", "scheme.yaml", make(), based_on="")
        form = {"project": live.ask("team.project.pk"), "recipe": "quick"}
        assert cause in upload(live, "/admin/modeling/run/add/", "recipe.yaml", make(), "own_recipe", **form)


def test_vectors_and_thesauri_in_their_worker(live):
    def register(name, kind, content):
        form = {"project": live.ask("team.project.pk"), "name": name, "kind": kind}
        upload(live, "/admin/modeling/resource/add/", name, content, **form)
        return live.ending_of(live.ask("Job.objects.latest('pk').pk"))

    assert register("sound", "vectors", b"cat 1 0\ndog 0 1\n")["state"] == "done"
    with capped(live.worker("training")):
        assert UNPACKS in register("gzip", "vectors", bombs.packed(b" " * MB, 5000, b"cat 1 0\n"))["error"]
        assert UNPACKS in register("zip", "vectors", bombs.zipped({"a.vec": [b"\n" * MB] * 60}))["error"]
        assert UNPACKS in register("tar", "thesaurus", bombs.tarred("data.noun", b"\n" * 60 * MB))["error"]


def test_too_large_a_body_is_refused_before_it_is_sent(live):
    session = f"csrftoken={CSRF}; tiebreak={live.manager.cookies['tiebreak']}"
    for path, kind, size, cookie, cause in [
        ("/p/study/import/", "multipart/form-data; boundary=a", 11_000 * MB, session, "larger than 10 GB"),
        ("/sign-in/", "multipart/form-data; boundary=a", 3 * MB, f"csrftoken={CSRF}", "once signed in"),
        ("/api/v1/projects/study/assignments/", "application/json", 3 * MB, session, '{"detail": "The request is'),
    ]:
        with closing(HTTPConnection("127.0.0.1", live.port, timeout=60)) as connection:
            connection.request("POST", path, headers={"Content-Type": kind, "Content-Length": size, "Cookie": cookie})
            reply = connection.getresponse()
            assert (reply.status, cause in reply.read().decode()) == (413, True)


def test_nested_json_in_the_api(live):
    headers = {"Content-Type": "application/json"}
    for depth in (900, DEEP):
        body = b'{"count": %s}' % (b"[" * depth + b"]" * depth)
        with capped(live.web_processes()[-1]):
            reply = live.manager.post(f"{live.url}/api/v1/projects/study/assignments/", body, headers=headers)
        assert (reply.status_code, bool(reply.json()["detail"])) == (400, True)
