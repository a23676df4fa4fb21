from annotation.kept import recent
from annotation.models import Round
from annotation.quality.agreement import MOST_PEOPLE, agreement_report
from annotation.quality.annotators import annotators_report
from annotation.quality.hours import hours_table
from annotation.queue.enqueue import round_named
from tiebreak.api.fields import text, whole
from tiebreak.api.routes import Call, Json, Routes
from tiebreak.projects.access import Can

routes = Routes("Quality")
WHERE = {
    "round": text(default=Round.MAIN),
    "arm": text("Only this sampling arm.", default=""),
    "people": whole(0, 50, default=MOST_PEOPLE, help_text="How many annotators to compare pair by pair."),
}
LEVEL = {"items": int, "percent": float | None, "alpha": float | None}


@routes.get("agreement/", Can.READ, WHERE, {"levels": [LEVEL]})
def read_agreement(call: Call) -> Json:
    """Agreement at each level, with intervals, as `tiebreak agreement --json` gives it."""
    round = round_named(call.project, call.asked["round"])
    return agreement_report(round, call.asked["arm"], named=Can.MANAGE.held_by(call.role), people=call.asked["people"])


@routes.get("annotators/", Can.READ, {"round": text(default=""), "level": text(default="A")}, {"annotators": [Json]})
def read_annotators(call: Call) -> Json:
    """Each annotator's figures. Researchers see pseudonyms."""
    return annotators_report(call.project, **call.asked, named=Can.MANAGE.held_by(call.role), get=recent)


@routes.get("hours/", Can.READ, gives={"days": [Json]})
def read_hours(call: Call) -> Json:
    """The hours that each annotator worked, by day."""
    return {"days": list(hours_table(call.project, Can.MANAGE.held_by(call.role)).source)}


urlpatterns = routes.patterns()
