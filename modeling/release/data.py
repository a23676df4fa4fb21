"""The data files of a release, and the counts that its documents are made from."""

from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path

import orjson

from annotation.agreement.levels import Votes
from annotation.gold.binary import has_parquet, write_parquet
from annotation.gold.records import Record, json_lines
from annotation.gold.rows import RowMaker, Types, single_votes
from annotation.gold.snapshots import frozen_records
from annotation.gold.tables import TAKEN_DOWN, WITHOUT_GOLD, Table
from annotation.models import Snapshot, Vote
from annotation.quality.sway import FirstVote
from modeling.release.privacy import Privacy
from tiebreak.database import batches
from tiebreak.errors import Refusal
from tiebreak.progress import Progress

SPLITS = ("train", "dev", "test")
VOTES = "votes"
FIRST = Vote.Kind.FIRST.value


class Contents:
    """Counted from the very records that go out, so that a reader can work out each figure again."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.maker = RowMaker(snapshot.scheme)
        self.extension = "parquet" if has_parquet() else "jsonl"  # of the files that the metadata points to
        self.rows: Counter[str] = Counter()  # by file
        self.left_out = Counter({WITHOUT_GOLD: snapshot.counts["without_gold"]})
        self.labels: Counter[tuple[str, str]] = Counter()  # with the split
        self.arms: Counter[tuple[str, str]] = Counter()  # with the label
        self.settled: Counter[str] = Counter()
        self.origins: Counter[int] = Counter()
        self.groups: dict[str, Counter[int]] = {"train": Counter(), "test": Counter()}
        self.annotators: set[str] = set()
        self.patterns: dict[str, Counter[Votes]] = defaultdict(Counter)  # of first votes, by round
        self.cast_here: Counter[str] = Counter()  # by round; the other votes were imported
        self.suggested: Counter[tuple[FirstVote, ...]] = Counter()  # of first votes, where one saw a suggestion

    def types(self, file: str) -> Types:
        """An adjudicator's reason is free text, which may name anybody."""
        types = self.maker.vote_types if file == VOTES else self.maker.gold_types
        return {column: kind for column, kind in types.items() if column != "reason"}

    @property
    def splits(self) -> list[str]:
        return [split for split in SPLITS if self.rows[split]]

    @property
    def files(self) -> list[str]:
        return [file for file in (*SPLITS, VOTES) if self.rows[file]]

    @property
    def gold(self) -> int:
        return self.settled.total()

    @property
    def test_copies(self) -> int:
        return sum(posts for group, posts in self.groups["test"].items() if group in self.groups["train"])

    def count(self, record: Record) -> None:
        votes, split = record["votes"], record["split"]
        if record["gold"]:
            self.rows[split] += 1
            self.labels[record["label"], split] += 1
            self.arms[record["arm"], record["label"]] += 1
            self.settled[record["settled_by"]] += 1
            self.origins[record["origin"]] += 1
            if split in self.groups:
                self.groups[split][record["group"]] += 1
        self.rows[VOTES] += len(votes)
        for vote in votes:
            self.annotators.add(vote["annotator"])
            self.cast_here[record["round"]] += vote["guideline"] is not None
        first = [(vote["label"], vote["suggestion"], None) for vote in votes if vote["kind"] == FIRST]
        if any(suggestion for _, suggestion, _ in first):
            self.suggested[tuple(first)] += 1
        if len(labels := [label for label, _, _ in first]) > 1:
            self.patterns[record["round"]][tuple((labels.count(label), label) for label in sorted(set(labels)))] += 1


def write_data(snapshot: Snapshot, privacy: Privacy, folder: Path, progress: Progress) -> Contents:
    """A file without rows is left out, because `datasets` refuses one."""
    contents = Contents(snapshot)
    folder.mkdir()
    progress.step("Writing posts", snapshot.counts["gold"])
    with ExitStack() as stack:
        files = {name: stack.enter_context((folder / f"{name}.jsonl").open("wb")) for name in (*SPLITS, VOTES)}
        for batch in batches(frozen_records(snapshot)):
            contents.left_out[TAKEN_DOWN] += sum(record["gold"] and not record["text"] for record in batch)
            records = [privacy.released(record) for record in batch if record["text"]]
            for record in records:
                contents.count(record)
            for row in contents.maker.gold_rows(record for record in records if record["gold"]):
                del row["reason"]
                files[row["split"]].write(orjson.dumps(row) + b"\n")
            files[VOTES].write(json_lines(contents.maker.vote_rows(single_votes(records))))
            progress.advance(contents.gold - progress.done)
    if not contents.gold:
        raise Refusal(f"Every labelled post of snapshot {snapshot.pk} has been taken down.")
    for name in files.keys() - contents.files:
        (folder / f"{name}.jsonl").unlink()
    if contents.extension == "parquet":
        progress.step("Writing Parquet", contents.rows.total())
        for name in contents.files:
            with (folder / f"{name}.jsonl").open("rb") as lines, (folder / f"{name}.parquet").open("wb") as file:
                types = contents.types(name)
                write_parquet(Table(tuple(types), map(orjson.loads, lines), types, progress=progress), file)
    return contents
