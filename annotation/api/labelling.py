"""The schema's entries for `assignments.py`, whose views are written by hand, for speed. Nothing here is served."""

from annotation.api import assignments
from tiebreak.api.routes import Json, Routes
from tiebreak.projects.access import Can

routes = Routes("Labelling")
ASSIGNMENT: Json = {"id": int, "post": {"id": str, "text": str}, "suggestion": Json | None, "practice": bool}
HELD = {"assignments": [ASSIGNMENT], "reason": str | None}
CONSENT = {"text": str, "needed": bool}


@routes.post("assignments/", Can.LABEL, assignments.ClaimBody().get_fields(), HELD)
def claim() -> None:
    """The caller's open assignments, topped up to `count`."""


@routes.put("/assignments/<int:pk>/vote/", Can.LABEL, assignments.VoteBody().get_fields(), {"id": int, "label": str})
def vote() -> None:
    """Vote, or change a vote. The reply comes once it is on disk."""


@routes.put("/assignments/<int:pk>/skip/", Can.LABEL, assignments.SkipBody().get_fields(), {"id": int})
def skip() -> None:
    """Skip a post."""


@routes.put("/assignments/<int:pk>/flag/", Can.LABEL, assignments.FlagBody().get_fields(), {"id": int, "note": str})
def flag() -> None:
    """Leave a note for the managers. An empty one takes it back."""


@routes.get("history/", Can.LABEL, gives={"assignments": [ASSIGNMENT | {"label": str | None}]})
def history() -> None:
    """The caller's recent answers."""


@routes.get("consent/", Can.LABEL, gives=CONSENT)
def read_consent() -> None:
    """The consent text, and whether the caller has yet to agree to it."""


@routes.put("consent/", Can.LABEL, assignments.ConsentBody().get_fields(), CONSENT)
def give_consent() -> None:
    """Agree to this text."""


@routes.delete("consent/", Can.LABEL, gives=CONSENT)
def withdraw_consent() -> None:
    """Withdraw consent."""


@routes.put("guideline-seen/", Can.LABEL, assignments.SeenBody().get_fields(), {"number": int})
def guideline_seen() -> None:
    """Say that the caller has read this version of the guidelines."""
