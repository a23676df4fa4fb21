import io
import signal
import threading
from contextlib import closing, contextmanager

import pytest
from django.db import connection

from collection.lexicons.terms import Entry, create_lexicon
from collection.models import Post, Source
from collection.sources import backoff, config
from collection.sources.control import pause_source, start_source
from tests.support.services import bluesky, mastodon, x, youtube
from tests.support.team import Team, command
from tiebreak.jobs.running import run_job


@pytest.fixture(autouse=True)
def no_live_services(monkeypatch):
    """Not an address, so a test that forgets its loopback service connects to nothing."""
    for name in config.DEFAULTS:
        monkeypatch.setenv(f"TIEBREAK_{name}", "none" if name.endswith("_URL") else "")
    monkeypatch.setenv("no_proxy", "*")
    for module in ("bluesky", "x_stream"):
        monkeypatch.setattr(f"collection.sources.{module}.BATCH_S", 0.05)
    monkeypatch.setattr("collection.sources.collecting.LOOK_S", 0.02)


@pytest.fixture(autouse=True)
def watchdog():
    """A stream that misses its last post would otherwise wait for ever."""
    earlier = signal.signal(signal.SIGALRM, lambda *_: pytest.fail("The source never stopped."))
    signal.alarm(300)
    yield
    signal.alarm(0)
    signal.signal(signal.SIGALRM, earlier)


@pytest.fixture
def waits(monkeypatch):
    """Records the waits that the back-off chooses, and cuts them short."""
    chosen, after = [], backoff.Backoff.after
    monkeypatch.setattr(backoff.Backoff, "after", lambda *args: chosen.append(after(*args)) or 0.01)
    return chosen


@pytest.fixture
def jetstream(monkeypatch):
    with closing(bluesky.Jetstream()) as service:
        monkeypatch.setenv("TIEBREAK_BLUESKY_URL", service.url)
        yield service


@pytest.fixture
def x_api(monkeypatch):
    with closing(x.X()) as service:
        monkeypatch.setenv("TIEBREAK_X_URL", service.url)
        monkeypatch.setenv("TIEBREAK_X_TOKEN", x.TOKEN)
        yield service


@pytest.fixture
def tube(monkeypatch):
    with closing(youtube.YouTube()) as service:
        monkeypatch.setenv("TIEBREAK_YOUTUBE_URL", service.url)
        monkeypatch.setenv("TIEBREAK_YOUTUBE_KEY", youtube.KEY)
        yield service


@pytest.fixture
def toots(monkeypatch):
    with closing(mastodon.Mastodon()) as service:
        monkeypatch.setenv("TIEBREAK_ALLOW_PRIVATE_SERVERS", "1")
        yield service


class Collector(Team):
    """A team that works its source, by default the one named `s`, through the command."""

    def do(self, action, *options, name="s", key=None):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("sys.stdin", io.StringIO(f"{key}\n"))
            return command("source", action, self.slug, name, *options, *(["--ask-key"] if key else []))

    def add(self, kind, *options, **more):
        return self.do("add", "--kind", kind, *options, **more)

    def lexicon(self, name, terms):
        create_lexicon(self.project, name, map(Entry, terms))

    def source(self, name="s"):
        return Source.objects.get(project=self.project, name=name)

    def texts(self):
        return sorted(Post.objects.pool(self.project).values_list("text", flat=True))

    def work_once(self):
        """Start it, and do one job as a worker would."""
        run_job(start_source(self.source()).pk)
        return self.source()

    @contextmanager
    def streaming(self, name="s"):
        """Run it in the background, and pause it after the block."""
        job = start_source(self.source(name))
        self.thread = thread = threading.Thread(target=lambda: (run_job(job.pk), connection.close()))
        thread.start()
        try:
            yield job
        finally:
            pause_source(self.source(name))
            thread.join(30)
            assert not thread.is_alive()


@pytest.fixture
def team(transactional_db):
    return Collector()
