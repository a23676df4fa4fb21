import csv
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Any, cast

from django.core.files import File
from django.core.files.storage import default_storage
from django.http import FileResponse, Http404

from annotation.importing.stage import Stage
from collection.files.rows import BadRow, DoubtfulRow
from tiebreak.errors import Refusal
from tiebreak.jobs.models import Job
from tiebreak.spreadsheets import escape_cell
from tiebreak.wording import counted

LISTED = 1000  # rejected rows in the result itself; the file has them all


@dataclass
class Report:
    """Each row is one of added, known, merged (it gave a label or vote to an earlier row's post) and rejected."""

    stage: Stage
    reject_doubtful: bool
    rows: int = 0
    added: int = 0
    known: int = 0
    merged: int = 0
    rejected: int = 0
    votes: int = 0
    labels: Counter[str] = field(default_factory=Counter)  # those that are new, or deeper than before
    unsettled: int = 0
    notes: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)  # what each file counts in: lines, rows or records

    def reject(self, file: str, line: int, fault: BadRow, advice: str = "") -> None:
        if isinstance(fault, DoubtfulRow) and not self.reject_doubtful:
            raise Refusal(f"{self.place(file, line)}: {fault}{advice} Nothing was imported.")
        self.rejected += 1
        self.stage.reject(file, line, str(fault))

    def count(self, label: str, votes: int) -> None:
        if label:
            self.labels[label] += 1
        self.votes += votes

    def place(self, file: str, line: int) -> str:
        return f"{file}, {self.units[file]} {line}"

    def summary(self) -> str:
        counts = [f"{self.added:,} added", f"{self.known:,} already known", f"{self.rejected:,} rejected"]
        if self.merged:
            counts.insert(2, f"{self.merged:,} joined to their posts")
        text = f"Read {counted(self.rows, 'row')}: {', '.join(counts)}."
        brought = [counted(*pair) for pair in ((self.labels.total(), "label"), (self.votes, "vote")) if pair[0]]
        if brought:
            text += f" Imported {' and '.join(brought)}."
        if self.unsettled:
            text += f" Waiting for another vote or an adjudicator: {counted(self.unsettled, 'post')}."
        return text

    def as_result(self) -> dict[str, Any]:
        counts = {name: getattr(self, name) for name in ("rows", "added", "known", "merged", "rejected", "votes")}
        return counts | {
            "labels": self.labels.total(),
            "label_counts": dict(sorted(self.labels.items())),
            "unsettled": self.unsettled,
            "rejected_rows": [
                {"file": file, "line": line, "place": self.place(file, line), "reason": reason}
                for file, line, reason in islice(self.stage.rejections(), LISTED)
            ],
            "notes": self.notes,
            "summary": self.summary(),
        }

    def save_rejections(self, name: str) -> str:
        """Returns the name in storage."""
        with TemporaryFile("w+", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["file", "line", "reason"])
            writer.writerows((escape_cell(source), *rest) for source, *rest in self.stage.rejections())
            file.flush()
            return default_storage.save(name, File(cast(IO[bytes], file.buffer)))


def rejected_rows_of(job: Job) -> FileResponse:
    name = (job.result or {}).get("rejected_file")
    if not name or not default_storage.exists(name):
        raise Http404("This import rejected no rows.")
    return FileResponse(default_storage.open(name), as_attachment=True, filename="rejected-rows.csv")
