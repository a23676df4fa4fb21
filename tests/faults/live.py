"""A running Tiebreak with people at work in it, and a way to look into its database."""

import json
import random
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import requests
from django.conf import settings

from tests.support.instance import Instance, wait_for

CONSOLE = """
import json, sys
from django.db import connection
from django.db.models import F
from annotation.doctor.checks import examine
from annotation.models import Assignment, Vote
from collection.models import Post
from tests.support.team import Team, command
from tiebreak.jobs.lifecycle import Job, _send, start_job
from tiebreak.projects.tokens import issue_token

command("doctor")  # prepares the database
team = Team()
team.queue(2000)
for line in sys.stdin:
    print(json.dumps(eval(line)), flush=True)
    connection.close()
"""
CSRF = "c" * 32


class Live(Instance):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        # Silence must be short enough to wait for, but longer than a busy machine keeps a worker waiting.
        self.environment |= {"TIEBREAK_JOB_SILENCE": "16", "OPENBLAS_NUM_THREADS": "1"}
        self.acknowledged = {}  # the label, by assignment

    @contextmanager
    def running(self):
        words = [*self.program, "shell", "--no-imports", "--command", CONSOLE]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(words, env=self.environment, cwd=settings.ASSETS, **pipes) as self.console:
            self.tokens = self.ask("[issue_token(user) for user in (*team.annotators, team.adjudicator)]")
            self.manager = client(**{"X-CSRFToken": CSRF})
            self.manager.cookies.update(
                {"csrftoken": CSRF, "tiebreak": self.ask("team.client(team.manager).session.session_key")}
            )
            try:
                self.start()
                yield self
            finally:
                self.kill()

    def ask(self, expression):
        print(expression, file=self.console.stdin, flush=True)
        return json.loads(self.console.stdout.readline())

    def log(self):
        return (self.folder / "server.log").read_text()

    def web_processes(self):
        """Granian's own first, then those that answer requests."""
        [granian] = [child for child in psutil.Process(self.server.pid).children() if listeners_below(child)]
        return [granian, *listeners_below(granian)]

    def worker(self, queue):
        [worker] = [child for child in psutil.Process(self.server.pid).children() if child.cmdline()[-1:] == [queue]]
        return worker

    def write_posts(self, name, rows, padding=0):
        file = self.folder / f"{name}.csv"
        file.write_text("id,text\n" + "".join(f"{name}{n},{name} {n} {'x' * padding}\n" for n in range(rows)))
        return file

    def start_import(self, name, rows, padding=0):
        file = self.write_posts(name, rows, padding)
        return self.ask(f"start_job('import', team.project, {{'files': [{str(file)!r}], 'options': {{}}}}).pk")

    def job(self, pk):
        return self.ask(f"Job.objects.values('state', 'error', 'result', 'interruptions', 'claim').get(pk={pk})")

    def ending_of(self, pk):
        return wait_for(lambda: (job := self.job(pk))["state"] in ("done", "failed", "cancelled") and job, 180)

    def posts_of(self, name):
        return self.ask(f"Post.objects.filter(key__startswith={name!r}).count()")

    @contextmanager
    def voting(self):
        """People vote before, during and after the block. Then what is stored must be what they were told."""
        crowd = Crowd(self)
        with ThreadPoolExecutor(len(self.tokens)) as pool:
            crowd.people = [pool.submit(crowd.work, token) for token in self.tokens]
            try:
                crowd.goes_on()
                yield crowd
                crowd.goes_on()
            except BaseException:
                crowd.giving_up.set()
                raise
            finally:
                crowd.leaving.set()
        for person in crowd.people:
            person.result()
        voted = "Assignment.objects.filter(item__votes__annotator=F('annotator'))"
        stored = self.ask(f"list({voted}.values_list('pk', 'item__votes__label'))")
        assert sorted(map(tuple, stored)) == sorted(self.acknowledged.items())
        assert [check for check in self.ask("examine()")["checks"] if check["faults"]] == []


def client(**headers):
    session = requests.Session()
    session.trust_env = False
    session.headers.update(headers)
    return session


def listeners_below(process):
    return [child for child in process.children(recursive=True) if child.net_connections("tcp")]


class Crowd:
    """Like the labelling screen, each person sends an answer again until it is acknowledged."""

    def __init__(self, live):
        self.live, self.people = live, []
        self.refusals = set()  # what the server said when it could not save
        self.leaving, self.giving_up = threading.Event(), threading.Event()

    def goes_on(self):
        wanted = len(self.live.acknowledged) + 12
        wait_for(lambda: [one.result() for one in self.people if one.done()] or len(self.live.acknowledged) >= wanted)

    def work(self, token):
        chance = random.Random(token)
        with client(Authorization=f"Token {token}") as session:
            while not self.leaving.is_set():
                for lease in self.call(session, "POST", "projects/study/assignments/", count=2)["assignments"]:
                    label = chance.choice(["NOT", "NOT", "OFF/UNT", "OFF/TIN/IND"])
                    assert lease["id"] not in self.live.acknowledged
                    self.call(session, "PUT", f"assignments/{lease['id']}/vote/", label=label)
                    self.live.acknowledged[lease["id"]] = label
                self.leaving.wait(0.3)

    def call(self, session, method, path, **body):
        while True:
            try:
                reply = session.request(method, f"{self.live.url}/api/v1/{path}", json=body, timeout=120)
            except requests.ConnectionError, requests.exceptions.ChunkedEncodingError:
                self.refusals.add("no answer")
            else:
                if reply.ok:
                    return reply.json()
                assert reply.status_code == 503, self.live.log()
                self.refusals.add(reply.json()["detail"])
            assert not self.giving_up.wait(0.2)
