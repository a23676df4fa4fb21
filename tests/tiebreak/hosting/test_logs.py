import io
import logging

import pytest
from django.db import IntegrityError, transaction
from django.test import Client

from collection.models import Post
from tiebreak.hosting.environment import public_url
from tiebreak.hosting.logs import Formatter

TEXT = "marma" + "lade"  # a traceback shows source lines


@pytest.fixture
def log():
    handler = logging.StreamHandler(io.StringIO())
    handler.setFormatter(Formatter())
    logging.root.addHandler(handler)
    yield handler.stream.getvalue
    logging.root.removeHandler(handler)
    assert TEXT not in handler.stream.getvalue()


def test_a_traceback_has_frames_and_classes_but_no_message(log):
    try:
        try:
            {}[TEXT]
        except KeyError as error:
            error.add_note(TEXT)
            raise OSError(28, TEXT, TEXT) from error
    except OSError as error:
        logging.getLogger("tiebreak.jobs").exception("Job %s failed: %s", 7, error)
    assert all(part in log() for part in ("Job 7 failed", "test_logs.py", "KeyError", "OSError (No space left"))


def test_a_database_error_does_not_quote_its_row(team, log):
    [post] = team.add_posts([TEXT])
    with pytest.raises(IntegrityError) as failure, transaction.atomic():
        Post.objects.filter(pk=post.pk).update(group=None)
    logging.getLogger("annotation").error("Failed", exc_info=failure.value)
    assert "NotNullViolation" in log() or "SQLITE_CONSTRAINT_NOTNULL" in log()


def test_a_failed_request_is_named_by_its_route(team, log, monkeypatch):
    monkeypatch.setattr("tiebreak.projects.pages.accounts.find_link", int)
    assert Client(raise_request_exception=False).get(f"/link/{TEXT}/?q={TEXT}").status_code == 500
    assert "GET /link/<secret>/ gave 500" in log()
    assert "ValueError" in log()
    stranger = Client(enforce_csrf_checks=True)
    assert (
        stranger.post(f"/link/{TEXT}/", secure=True, HTTP_REFERER=f"https://example.org/link/{TEXT}/").status_code
        == 403
    )
    assert "Referer checking failed - https://example.org" in log()


def test_a_librarys_message_keeps_its_wording_and_numbers(log, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", f"{TEXT}-1")
    library = logging.getLogger("library")
    library.error("Retry %d of %s after %r", 3, TEXT, ValueError(TEXT))
    library.error("Task %(id)s raised %(exc)s", {"id": 4, "exc": TEXT})
    library.error(f"Cannot reach redis://:{TEXT}@host:6379/0 or https://example.org/search?q={TEXT} with {TEXT}-1")
    library.error(f"Could not convert '{TEXT}' to float")
    library.error(f'It raised\nTraceback:\n  File "app.py", line 3, in view\nValueError: {TEXT}')
    library.error(ValueError(TEXT))
    for part in ("Retry 3 of … after", "Task 4 raised", "redis://host:6379", "app.py", "to float"):
        assert part in log()


def test_the_public_url_is_read_as_a_browser_would_give_it():
    assert public_url(" HTTPS://Tiebreak.Example.org:443/ ") == "https://tiebreak.example.org"
    assert public_url("http://[::1]:8000") == "http://[::1]:8000"
    for typed in ("tiebreak.example.org", "https://example.org/tiebreak", "https://"):
        with pytest.raises(SystemExit, match="TIEBREAK_URL must be"):
            public_url(typed)
