"""The second half of an import: one short transaction for each batch, and each can be undone."""

import random
from collections import Counter
from functools import cache, lru_cache
from typing import Any

import orjson
from django.db import connection, transaction

from annotation.importing.entries import Entry
from annotation.importing.judgements import Ballot
from annotation.importing.labels import deeper
from annotation.importing.report import Report
from annotation.models import Assignment, Item, Round, SchemeVersion, Vote
from annotation.queue.ledger import Ledger, editing
from annotation.queue.people import imported_annotator
from annotation.tallies import Facts, recount
from collection.files.rows import BadRow
from collection.models import Amendment, Origin, Post, Split
from collection.posts import Fate, post_rows, store_posts
from collection.splits import assign_splits
from tiebreak.database import batches, insert_rows
from tiebreak.errors import Refusal
from tiebreak.projects.models import Project

ARM = RULED_BY = "import"
EDITS = 100  # items changed one by one in a transaction
DERIVED = ("seats", "ruling", "ruled_by", "withdrawn", "state", "label", "settled_by", "is_gold", "first_votes")
VOTE_FIELDS = ("item_id", "annotator_id", "seat", "kind", "label")


class Writer:
    """New items that would need people are written as withdrawn, so nobody works on what may yet be undone."""

    def __init__(self, origin: Origin, round: Round, version: SchemeVersion, report: Report) -> None:
        self.origin, self.project, self.round, self.report = origin, origin.project, round, report
        self.stamp = {"scheme": version.number, "created_at": origin.created_at}  # an undo finds its votes by this
        self.annotator = cache(lambda name: imported_annotator(self.project, name).pk)
        self.model_ledger = lru_cache(10_000)(self._model_ledger)
        self.shuffle = random.Random()

    def write(self, entries: list[Entry]) -> None:
        self._add([entry for entry in entries if not entry.known])
        self._amend([entry for entry in entries if entry.known])

    def _add(self, entries: list[Entry]) -> None:
        rows = post_rows(self.project, [entry.post for entry in entries])
        judged = {entry.post.id: self._ledger_for(entry) for entry in entries if entry.label or entry.votes}
        with transaction.atomic():
            if set(store_posts(self.origin, rows)) - {Fate.ADDED}:
                raise Refusal("A live source brought some of the same ids meanwhile. Run the import again.")
            posts = Post.objects.filter(project=self.project, key__in=judged).values_list("pk", "key")
            self._create_items({pk: judged[key] for pk, key in posts})
        self.report.added += len(entries)

    def _ledger_for(self, entry: Entry) -> Ledger:
        return self.model_ledger(entry.label, tuple(entry.votes))

    def _model_ledger(self, label: str, ballots: tuple[Ballot, ...]) -> Ledger:
        """Stands for every new item with this label and these votes."""
        ledger = Ledger(Item(round=self.round, arm=ARM, seats=self.round.votes_per_item or 1))
        self._judge(ledger, label, ballots)
        ledger.item.withdrawn = ledger.outcome().state != Item.State.SETTLED
        ledger.derive()
        return ledger

    def _judge(self, ledger: Ledger, label: str, ballots: tuple[Ballot, ...] | list[Ballot]) -> list[Vote]:
        """Give an item a ruling and votes. Returns the new votes, unsaved."""
        item, votes = ledger.item, []
        if label:
            item.ruling, item.ruled_by = label, RULED_BY
        for ballot in sorted(ballots, key=lambda ballot: ballot.kind != Vote.Kind.FIRST):
            seat = _seat(ledger, ballot.kind)
            kind = Vote.Kind.EXTRA.value if seat is None else ballot.kind
            person = self.annotator(ballot.annotator)
            vote = Vote(item_id=item.pk, annotator_id=person, seat=seat, kind=kind, label=ballot.label, **self.stamp)
            ledger.votes[person] = vote
            votes.append(vote)
        return votes

    def _create_items(self, ledgers: dict[int, Ledger]) -> None:
        """For posts, by key in the database, that are in no round yet."""
        if not ledgers:
            return
        splits = assign_splits(self.project, list(ledgers))
        shapes = {id(ledger): _shape(ledger.item) for ledger in {id(one): one for one in ledgers.values()}.values()}
        rows, counts = [], Counter[tuple[int, str]]()
        for post, ledger in ledgers.items():
            item, split = ledger.item, splits[post]
            suggested = self.shuffle.randrange(max(item.seats, 2)) if item.withdrawn and split != Split.TEST else None
            rows.append((post, split, self.shuffle.getrandbits(62), suggested, *shapes[id(ledger)][1]))
            counts[id(ledger), split] += 1
            self._count(item.ruling, len(ledger.votes), item.withdrawn)
        fields = ("post_id", "split", "rank", "suggestion_seat", *DERIVED, "voted_on")
        insert_rows(Item, fields, rows, round_id=self.round.pk, arm=ARM)
        facts = Counter[Facts]()
        for (shape, split), count in counts.items():
            facts[shapes[shape][0]._replace(split=split)] += count
        recount(facts)
        voted = Item.objects.filter(post__in=[post for post, ledger in ledgers.items() if ledger.votes])
        votes = [
            (item, vote.annotator_id, vote.seat, vote.kind, vote.label)
            for item, post in voted.values_list("pk", "post")
            for vote in ledgers[post].votes.values()
        ]
        insert_rows(Vote, VOTE_FIELDS, votes, **self.stamp)

    def _count(self, label: str, votes: int, unsettled: bool) -> None:
        if label:
            self.report.labels[label] += 1
        self.report.votes += votes
        self.report.unsettled += unsettled

    def _amend(self, entries: list[Entry]) -> None:
        """Known posts may gain a split, votes, a label or a deeper one."""
        in_rounds = set(Item.objects.filter(post__in=[entry.known for entry in entries]).values_list("post", flat=True))
        busy = [entry for entry in entries if entry.known in in_rounds]
        for batch in [[entry for entry in entries if entry.known not in in_rounds], *batches(busy, EDITS)]:
            if batch:
                self._amend_together({entry.known: entry for entry in batch})

    @transaction.atomic
    def _amend_together(self, entries: dict[int, Entry]) -> None:
        Project.objects.select_for_update(no_key=True).get(pk=self.project.pk)  # a draw may want the same posts
        posts = Post.objects.filter(pk__in=entries)
        before: dict[int, dict[str, Any]] = {
            pk: {"split": split, "split_declared": declared}
            for pk, split, declared in posts.values_list("pk", "split", "split_declared")
        }
        for split in Split.values:
            declared = [pk for pk, entry in entries.items() if entry.post.split == split]
            Post.objects.filter(pk__in=declared, split__in=("", split)).update(split=split, split_declared=True)
        judged = {pk: entry for pk, entry in entries.items() if entry.label or entry.votes}
        self.report.known += len(entries) - len(judged)
        items = list(Item.objects.filter(post__in=judged).values_list("post", "round", "is_gold", "label"))
        queued = {post for post, *_ in items}
        here = {post for post, round_id, *_ in items if round_id == self.round.pk}
        gold = {post: label for post, _, is_gold, label in items if is_gold and self.round.yields_gold}

        new = {pk: self._ledger_for(entry) for pk, entry in judged.items() if pk not in queued}
        self.report.known += len(new)
        for pk in queued - here:
            entry = judged[pk]
            if entry.votes or deeper(gold.get(pk, ""), entry.label) not in (None, gold.get(pk, "")):
                new[pk] = self.model_ledger("", ())  # an empty item, judged below with its siblings in mind
                self.report.unsettled -= 1
            elif self._agrees(entry, gold.get(pk, "")):
                self.report.known += 1
        self._create_items(new)
        Item.objects.filter(post__in=queued & new.keys()).update(has_siblings=True)
        for pk in new:
            before[pk]["new_item_in"] = self.round.pk
        with editing(Item.objects.filter(round=self.round, post__in=here | (queued & new.keys()))) as ledgers:
            votes = []
            for ledger in ledgers:
                item, pk = ledger.item, ledger.item.post_id
                before[pk]["item"] = {name: getattr(item, name) for name in ("id", "ruling", "ruled_by", "seats")}
                votes += self._amend_item(ledger, judged[pk], gold.get(pk, item.label))
            Vote.objects.bulk_create(votes)
        rows = [(pk, orjson.dumps(state).decode()) for pk, state in before.items()]
        insert_rows(Amendment, ("post_id", "before"), rows, origin_id=self.origin.pk)

    def _agrees(self, entry: Entry, label: str) -> bool:
        if deeper(label, entry.label) is None:
            self.report.reject(entry.file, entry.line, BadRow(f"Its post has the label {label}, not {entry.label}."))
        return deeper(label, entry.label) is not None

    def _amend_item(self, ledger: Ledger, entry: Entry, label: str) -> list[Vote]:
        earlier = [ledger.votes.get(self.annotator(ballot.annotator)) for ballot in entry.votes]
        if any(vote and vote.label != ballot.label for vote, ballot in zip(earlier, entry.votes, strict=True)):
            self.report.reject(entry.file, entry.line, BadRow("Its post has another vote by the same annotator."))
            return []
        if not self._agrees(entry, label):
            return []
        involved = {*ledger.votes, *ledger.assignments}
        ballots = [ballot for ballot in entry.votes if self.annotator(ballot.annotator) not in involved]
        ruling = entry.label if len(entry.label) > len(label) else ""
        self._count(ruling, len(ballots), False)
        self.report.known += 1
        return self._judge(ledger, ruling, ballots)


def _shape(item: Item) -> tuple[Facts, tuple[Any, ...]]:
    """What items with the same label and votes have in common: their facts, and their values for the database."""
    values = (getattr(item, name) for name in DERIVED)
    plain = (str(value) if isinstance(value, str) else value for value in values)
    return Facts.of(item), (*plain, connection.ops.adapt_datefield_value(item.voted_on))


def _seat(ledger: Ledger, kind: str) -> int | None:
    """An item that nobody here has worked on grows to seat all its first votes. Otherwise late ones are extra."""
    item = ledger.item
    taken = {vote.seat for vote in ledger.votes.values()}
    taken |= {lease.seat for lease in ledger.assignments.values() if lease.state == Assignment.State.OPEN}
    if kind == Vote.Kind.TIE_BREAK:
        return None if item.seats in taken else item.seats
    if kind == Vote.Kind.EXTRA:
        return None
    seat = next((seat for seat in range(item.seats) if seat not in taken), None)
    if seat is None and not ledger.assignments and item.seats not in taken:
        seat = item.seats
        item.seats += 1
    return seat
