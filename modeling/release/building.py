"""A release from start to end."""

from pathlib import Path
from typing import Any

import orjson

from annotation.gold.packing import files_in
from annotation.gold.releases import ReleaseOptions
from annotation.gold.tables import describe_left_out
from annotation.models import Snapshot
from modeling.release.checksums import checksums_of, write_checksums
from modeling.release.data import VOTES, write_data
from modeling.release.documents import write_documents
from modeling.release.figures import Figures
from modeling.release.metadata import croissant
from modeling.release.privacy import Privacy
from modeling.release.prose import Prose, joined
from tiebreak.progress import Progress
from tiebreak.wording import counted


def build_release(snapshot: Snapshot, options: ReleaseOptions, folder: Path, progress: Progress) -> dict[str, Any]:
    """Fills an empty folder, and says what went into it."""
    privacy = Privacy(snapshot.project, options)
    contents = write_data(snapshot, privacy, folder / "data", progress)
    progress.step("Writing the documents")
    figures = Figures(snapshot, contents, privacy)
    prose = Prose(figures)
    metadata = croissant(figures, prose.overview(), checksums_of(files_in(folder)))
    (folder / "croissant.json").write_bytes(orjson.dumps(metadata, option=orjson.OPT_INDENT_2) + b"\n")
    write_documents(prose, folder)
    write_checksums(folder)
    summary = joined(
        f"Released {counted(contents.gold, 'gold label')} and {counted(contents.rows[VOTES], 'vote')} "
        f"from snapshot {snapshot.pk}.{describe_left_out(contents.left_out)}",
        prose.protection(),
        "No model has been trained on this snapshot, so the card has no baseline." * (not figures.baselines.rows),
        "Before you publish, fill in what README.md and DATA_STATEMENT.md mark TO DO.",
    )
    return {
        "snapshot": snapshot.pk,
        "hash": snapshot.digest,
        "rows": dict(+contents.rows),
        "left_out": dict(+contents.left_out),
        "masked": dict(privacy.masked),
        "new_ids": privacy.new_ids,
        "ids_only": sum(posts for pk, posts in contents.origins.items() if pk in privacy.ids_only),
        "files": list(files_in(folder)),
        "summary": summary,
    }
