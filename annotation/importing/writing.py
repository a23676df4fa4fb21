"""The second half of an import: one short transaction for each batch, and each can be undone."""

from itertools import chain
from typing import Any

import orjson
from django.db import transaction

from annotation.importing.entries import Entry
from annotation.importing.items import ItemMaker, Mould
from annotation.importing.report import Report
from annotation.models import Item, Round, SchemeVersion, Vote
from annotation.queue.ledger import Ledger, editing
from annotation.queue.pacing import edit_batches
from annotation.schemes.tree import agree
from collection.files.rows import BadRow
from collection.models import Amendment, Origin, Post, Split
from collection.posts import Fate, post_rows, store_posts
from tiebreak.database import among, batches, insert_rows
from tiebreak.errors import Refusal
from tiebreak.projects.models import Project


class Writer:
    def __init__(self, origin: Origin, round: Round, version: SchemeVersion, report: Report) -> None:
        self.origin, self.project, self.round, self.report = origin, origin.project, round, report
        self.maker = ItemMaker(origin, round, version)

    def write(self, entries: list[Entry]) -> None:
        if new := [entry for entry in entries if not entry.known]:
            self._add(new)
        known = {entry.known: entry for entry in entries if entry.known}
        queued = set(Item.objects.filter(post__in=among(known)).values_list("post", flat=True))
        unqueued = batches(post for post in known if post not in queued)
        for posts in chain(unqueued, edit_batches(sorted(queued))):
            self._amend({post: known[post] for post in posts})

    def _add(self, entries: list[Entry]) -> None:
        rows = post_rows(self.project, [entry.post for entry in entries])
        moulds = {entry.post.id: self._mould(entry) for entry in entries if entry.label or entry.votes}
        with transaction.atomic():
            if set(store_posts(self.origin, rows)) != {Fate.ADDED}:
                raise Refusal("Some of these posts came from a source, or were taken down, meanwhile. Import again.")
            posts = Post.objects.filter(project=self.project, key__in=among(moulds)).values_list("pk", "key")
            self.maker.create({pk: moulds[key] for pk, key in posts})
        self.report.added += len(entries)

    def _mould(self, entry: Entry) -> Mould:
        mould = self.maker.mould(entry.label, tuple(entry.votes))
        self.report.count(entry.label, len(entry.votes))
        self.report.unsettled += mould.item.withdrawn
        return mould

    @transaction.atomic
    def _amend(self, entries: dict[int, Entry]) -> None:
        """Known posts may gain a split, votes, a label or a deeper one."""
        Project.objects.select_for_update(no_key=True).get(pk=self.project.pk)  # a draw may want the same posts
        states = Post.objects.filter(pk__in=among(entries)).values_list("pk", "split", "split_declared")
        before: dict[int, dict[str, Any]] = {pk: {"split": split, "declared": sure} for pk, split, sure in states}
        judged = {post: entry for post, entry in entries.items() if entry.label or entry.votes}
        its_items = Item.objects.filter(post__in=among(judged))
        items = list(its_items.values_list("post", "round", "round__kind", "is_gold", "label"))
        queued = {post for post, *_ in items}
        here = {post for post, round_id, *_ in items if round_id == self.round.pk}
        checks = {post for post, _, kind, *_ in items if kind != Round.Kind.STUDY} - here
        gold = {post: label for post, *_, is_gold, label in items if is_gold and self.round.yields_gold}
        self.report.known += len(entries)
        for split in Split.values:
            declared = [post for post, entry in entries.items() if entry.post.split == split]
            Post.objects.filter(pk__in=declared, split__in=("", split)).update(split=split, split_declared=True)

        new = {post: self._mould(entry) for post, entry in judged.items() if post not in queued}
        for post in queued - here:
            entry, label = judged[post], gold.get(post, "")
            if post in checks:
                self._reject(entry, "Its post serves as a practice or control item.")
            elif self._agrees(entry, label) and (entry.votes or len(entry.label) > len(label)):
                new[post] = self.maker.mould("", ())  # judged below, with the post's other items in mind
        self.maker.create(new)
        Item.objects.filter(post__in=queued & new.keys()).update(has_siblings=True)
        for post in new:
            before[post]["new_item_in"] = self.round.pk

        with editing(Item.objects.filter(post__in=here | (queued & new.keys()), round=self.round)) as ledgers:
            votes = []
            for ledger in ledgers:
                item, post = ledger.item, ledger.item.post_id
                before[post]["item"] = {name: getattr(item, name) for name in ("id", "ruling", "ruled_by", "seats")}
                votes += self._amend_item(ledger, judged[post], gold.get(post, item.label))
            Vote.objects.bulk_create(votes)
        voted = {vote.item_id for vote in votes}
        self.report.unsettled += sum(one.item.state != Item.State.SETTLED for one in ledgers if one.item.pk in voted)
        rows = [(post, orjson.dumps(state).decode()) for post, state in before.items()]
        insert_rows(Amendment, ("post_id", "before"), rows, origin_id=self.origin.pk)

    def _amend_item(self, ledger: Ledger, entry: Entry, label: str) -> list[Vote]:
        people = {self.maker.annotator(ballot.annotator): ballot for ballot in entry.votes}
        if any(people[person].label != vote.label for person, vote in ledger.votes.items() if person in people):
            self._reject(entry, "Its post has a different vote by the same annotator.")
            return []
        if not self._agrees(entry, label):
            return []
        ballots = [people[person] for person in people if person not in ledger.votes.keys() | ledger.assignments.keys()]
        is_deeper = len(entry.label) > len(label)
        outranks_votes = entry.label and ballots and not ledger.item.ruling
        self.report.count(entry.label if is_deeper else "", len(ballots))
        return self.maker.judge(
            ledger, max(entry.label, label, key=len) if is_deeper or outranks_votes else "", ballots
        )

    def _agrees(self, entry: Entry, label: str) -> bool:
        if not agree(label, entry.label):
            self._reject(entry, f"Its post has the label {label}, not {entry.label}.")
            return False
        return True

    def _reject(self, entry: Entry, reason: str) -> None:
        self.report.known -= 1
        self.report.reject(entry.file, entry.line, BadRow(reason))
