import random
from collections import Counter
from collections.abc import Sequence

from django.db import transaction

from annotation.models import Item, Round
from annotation.queue.lanes import FRESH_LANE
from annotation.queue.ledger import locked
from annotation.queue.people import labellers
from annotation.tallies import Facts, recount
from collection.splits import TEST, assign_splits
from tiebreak.database import among, insert_rows
from tiebreak.errors import Refusal
from tiebreak.projects.models import Project


def round_named(project: Project, name: str = Round.MAIN) -> Round:
    if round := project.rounds.filter(name=name).first():
        return round
    known = ", ".join(project.rounds.order_by("pk").values_list("name", flat=True))
    raise Refusal(f"There is no round “{name}” in {project.slug}. There are: {known}.")


@transaction.atomic(savepoint=False)
def enqueue(round: Round, arms: Sequence[tuple[int, str]], shuffle: random.Random) -> int:
    """Queue one batch of (post, sampling arm), and return how many were new.

    Posts that the round has are left out, and so are practice and control posts, whose answers people may know.
    """
    seats = round.votes_per_item or (labellers(round) if round.open_to_all else round.people).count()
    if not seats:
        raise Refusal(f"Everyone labels each post in “{round.name}”, but it has no people yet.")
    Project.objects.select_for_update(no_key=True).get(pk=round.project_id)  # two draws may bring one post
    items = Item.objects.filter(post__in=among(post for post, _ in arms))
    earlier = list(items.values_list("post", "round", "round__kind"))
    left_out = {post for post, round_id, kind in earlier if round_id == round.pk or kind != Round.Kind.STUDY}
    elsewhere = {post for post, _, _ in earlier} - left_out
    new = {post: arm for post, arm in arms if post not in left_out}
    splits = assign_splits(round.project, list(new))
    siblings = [item.pk for item in locked(Item.objects.filter(post__in=elsewhere, has_siblings=False))]
    Item.objects.filter(pk__in=siblings).update(has_siblings=True)
    suggestion_seats = shuffle.choices(range(max(seats, 2)), k=len(new))
    rows = [
        (post, arm, splits[post], shuffle.getrandbits(62), None if splits[post] == TEST else seat, post in elsewhere)
        for (post, arm), seat in zip(new.items(), suggestion_seats, strict=True)
    ]
    fields = ("post_id", "arm", "split", "rank", "suggestion_seat", "has_siblings")
    insert_rows(Item, fields, rows, round_id=round.pk, seats=seats, lane=FRESH_LANE)
    kinds = Counter((arm, splits[post]) for post, arm in new.items())
    recount({Facts(round.pk, arm, split): count for (arm, split), count in kinds.items()})
    return len(new)
