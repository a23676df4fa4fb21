"""A project's guidelines: Markdown, in numbered versions that never change. Each round follows one version."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.safestring import SafeString
lazy from markdown_it import MarkdownIt

from annotation.models import Guideline, Item, Round
from tiebreak.errors import Refusal, TooLate
from tiebreak.prepared import prepared
from tiebreak.projects.audit import record
from tiebreak.projects.models import Project


def latest_guideline(project: Project) -> Guideline:
    return project.guidelines.latest("number")


def guideline_number_for(project: Project, user: User) -> int:
    """The newest version among the rounds that this person takes part in. Running rounds go before paused ones."""
    newest = _round_with_newest_guideline(project, user)
    return newest[0].guideline if newest else latest_guideline(project).number


@prepared
def _round_with_newest_guideline(project: Project, user: User) -> QuerySet[Round]:
    rounds = Round.objects.filter(Q(open_to_all=True) | Q(people=user), project=project)
    return rounds.order_by("paused", "-guideline").only("guideline")[:1]


def unfinished_rounds(project: Project) -> list[Round]:
    """Those that new guidelines can still matter to. The main round may always get more posts."""
    waiting = (Item.State.OPEN, Item.State.TIE_BREAK)
    return [
        round
        for round in project.rounds.all()
        if round.name == Round.MAIN or not round.items.exists() or round.items.filter(state__in=waiting).exists()
    ]


@transaction.atomic
def publish(project: Project, text: str, change: str, rounds: Iterable[Round], based_on: int) -> Guideline:
    """Add a version after `based_on`, and move these rounds to it."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # two editors take turns
    latest = latest_guideline(project)
    if latest.number != based_on:
        raise TooLate(f"Version {latest.number} was published meanwhile. Read it, then publish again to replace it.")
    text = text.replace("\r\n", "\n").strip()
    if text == latest.text.strip():
        raise Refusal(f"The text is the same as version {latest.number}.")
    guideline = project.guidelines.create(number=latest.number + 1, text=text, change=change)
    moved = Q(pk__in=[round.pk for round in rounds]) | ~Q(kind=Round.Kind.STUDY)  # practice and controls keep up
    Round.every.filter(moved, project=project).update(guideline=guideline.number)
    record(project, "guidelines", f"Published version {guideline.number} of the guidelines.")
    return guideline


def render_markdown(text: str) -> SafeString:
    """HTML in the text stays text, and no image is fetched. Each block takes the direction of its own words."""
    markdown = MarkdownIt("js-default").disable("image")
    tokens = markdown.parse(text)
    nested = 0
    for token in tokens:
        token.attrs.pop("style", None)  # a table's alignment, which the security policy would block
        if token.tag == "h1":
            token.tag = "h2"  # the page has its own
        if token.nesting == 1 and not nested:
            token.attrSet("dir", "auto")
        nested += token.nesting
    return SafeString(markdown.renderer.render(tokens, markdown.options, {}))
