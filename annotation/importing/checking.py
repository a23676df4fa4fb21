"""The first half of an import: every row is checked, by itself and against the pool, and nothing is written."""

from annotation.importing.entries import Entry, Layout
from annotation.importing.judgements import MOST_VOTES
from annotation.importing.labels import shown
from annotation.importing.report import Report
from annotation.schemes.tree import deeper
from collection.files.rows import BadRow, DoubtfulRow
from collection.models import Post
from collection.records import PostRecord, storable
from collection.takedown import Writing, barred
from collection.text.normalise import text_hash
from tiebreak.database import BATCH, among, batches
from tiebreak.errors import Refusal
from tiebreak.progress import Progress
from tiebreak.projects.models import Project

BARRED = "Its text, or its author, has been taken down."


def stage_rows(layout: Layout, report: Report, progress: Progress, only_labels: bool = False) -> None:
    table, stage = layout.table, report.stage
    report.units[table.name] = table.unit
    progress.step(f"Checking {table.name}")
    for rows in batches(table.rows, table.rows_at_once):
        entries = []
        for line, cells in rows:
            try:
                if isinstance(cells, str):
                    raise BadRow(cells)
                entries.append(layout.entry(line, cells))
            except BadRow as fault:
                report.reject(table.name, line, fault, "" if report.reject_doubtful else layout.advice(fault))
        staged = stage.find([entry.post.id for entry in entries])
        for entry in entries:
            if only_labels:
                entry.post.text = ""
            earlier = staged.setdefault(entry.post.id, entry)
            if earlier is entry:
                continue
            if entry.copies:
                earlier.copies += 1
                entry.post.id += f"-{earlier.copies}"
                staged[entry.post.id] = entry
            else:
                _join(earlier, entry, report)
        try:
            stage.save(staged)
        except RecursionError:
            raise Refusal(
                f"{report.place(table.name, rows[0][0])} or soon after: a row is nested too deeply."
            ) from None
        report.rows += len(rows)
        progress.advance(len(rows))
    report.notes += [*table.notes, *layout.posts.notes()]


def _join(earlier: Entry, entry: Entry, report: Report) -> None:
    """A row with an earlier row's id may bring a vote or a deeper label."""
    place = report.place(earlier.file, earlier.line)
    label = deeper(earlier.label, entry.label)
    cast = {vote.annotator: vote.label for vote in earlier.votes}
    votes = [vote for vote in entry.votes if vote.annotator not in cast]
    fault: BadRow
    if entry.post.text and entry.post.text != earlier.post.text:
        advice = "Name other ids with --id-column, or give --no-ids or --reject-doubtful."
        fault = DoubtfulRow(f"The id {shown(entry.post.id)} has another text in {place}. {advice}")
    elif entry.post.split and earlier.post.split not in ("", entry.post.split):
        fault = DoubtfulRow(f"The same post is in the {earlier.post.split} split in {place}.")
    elif label is None:
        advice = "If each row is a vote, give --annotator-column." if entry.file == earlier.file else ""
        fault = DoubtfulRow(f"Its label {entry.label} contradicts {earlier.label} in {place}. {advice}".strip())
    elif any(cast.get(vote.annotator, vote.label) != vote.label for vote in entry.votes):
        fault = BadRow("Its annotator gave this post another label earlier in the file, and that one stands.")
    elif len(cast) + len(votes) > MOST_VOTES:
        fault = BadRow(f"Its post has more than {MOST_VOTES:,} votes.")
    else:
        if votes or label != earlier.label:
            report.merged += 1
        else:
            report.known += 1
        earlier.label, earlier.post.split = label, earlier.post.split or entry.post.split
        earlier.votes += votes
        return
    report.reject(entry.file, entry.line, fault)


def compare_with_pool(project: Project, report: Report, progress: Progress) -> None:
    """Mark the staged entries whose posts are known, and drop those that bring nothing or cannot be used."""
    stage = report.stage
    progress.step("Comparing with the pool", len(stage))
    for entries in stage.batches(lambda: 4 * BATCH):
        by_key = {entry.post.id: entry for entry in entries}
        stored = _stored(project, list(by_key))
        # Corpora without ids often have one text in two splits. Each is then a post of its own.
        moved = [by_key[key] for key, post in stored.items() if _in_another_split(by_key[key], post)]
        for entry in moved:
            entry.post.id += f"-{entry.post.split}"
        stored |= _stored(project, [entry.post.id for entry in moved])
        new = (entry.post for entry in entries if entry.post.text and entry.post.id not in stored)
        unwelcome = barred(project.pk, ((post.id, _writing(project, post)) for post in new))
        changed, dropped = {}, []
        for key, entry in by_key.items():
            post = stored.get(entry.post.id)
            if fault := BadRow(BARRED) if entry.post.id in unwelcome else _fault(entry, post):
                report.reject(entry.file, entry.line, fault)
                dropped.append(key)
            elif post and not (entry.label or entry.votes or entry.post.split):
                report.known += 1
                dropped.append(key)
            elif post or key != entry.post.id:
                entry.known = post.pk if post else 0
                changed[key] = entry
        stage.save(changed)
        stage.remove(dropped)
        progress.advance(len(entries))


def _stored(project: Project, keys: list[str]) -> dict[str, Post]:
    posts = Post.objects.filter(project=project, key__in=among(keys))
    fields = ("key", "pk", "text", "split", "split_declared", "taken_down_at")
    return {post.key: post for post in posts.values_list(*fields, named=True)}


def _writing(project: Project, post: PostRecord) -> Writing:
    return Writing(text_hash(storable(post.text)), post.author and project.keyed_hash(post.author))


def _in_another_split(entry: Entry, post: Post) -> bool:
    return bool(entry.copies) and post.split_declared and entry.post.split not in ("", post.split)


def _fault(entry: Entry, post: Post | None) -> BadRow | None:
    if post is None:
        return None if entry.post.text else BadRow(f"There is no post with the id {shown(entry.post.id)}.")
    if post.taken_down_at:
        return BadRow("Its post has been taken down.")
    if entry.post.text and entry.post.text != post.text:
        advice = "If these are other posts, set them apart with --id-prefix."
        return DoubtfulRow(f"The project has the id {shown(entry.post.id)} already, with another text. {advice}")
    if post.split and entry.post.split not in ("", post.split):
        advice = "Leave out the split, or add the posts as copies with --id-prefix."
        return DoubtfulRow(f"Its post is in the {post.split} split already, and a split never changes. {advice}")
    return None
