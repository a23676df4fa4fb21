"""Finding columns, by the user's word or by their usual names."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

from collection.files.rows import Table, plain_name
from tiebreak.errors import Refusal

# In order of preference, and spelt as `plain_name` leaves them.
USUAL = {
    "text": "text fulltext tweet tweettext comment commenttext body content message post posttext utterance sentence "
    "testcase rawcontent data.text متن",
    "id": "idstr id tweetid commentid postid statusid messageid textid itemid caseid mhccaseid شناسه",
    "author": "authorid userid author username screenname authorname userscreenname user user.id author.id "
    "user.screenname user.name author.username author.name playerid",
    "time": "postedat createdat createdutc publishedat timestamp datetime date",
    "language": "language lang",
    "label": "label",
    "votes": "votes",
    "annotator": "annotator annotatorid rater raterid worker workerid coder",
    "annotators": "annotators annotatorids raters",
    "split": "split",
}
NAMES = {role: names.split() for role, names in USUAL.items()}
HEADER_NAMES = {*NAMES["text"], *NAMES["id"], *NAMES["label"]}
# After `id` and `text`, what marks Tiebreak's gold, votes and posts exports.
OWN_COLUMNS = ({"settled_by", "split", "votes"}, {"annotator", "kind", "round"}, {"source", "split", "posted_at"})


def first_column(table: Table, names: Iterable[str], taken: Collection[str] = ()) -> str:
    """The column with the earliest of these plain names, if there is one."""
    columns = {plain_name(column): column for column in reversed(table.columns) if column not in taken}
    return next((columns[name] for name in names if name in columns), "")


def usual_column(table: Table, role: str, taken: Collection[str] = ()) -> str:
    return first_column(table, NAMES[role], taken)


def column_named(table: Table, wanted: str) -> str:
    """`wanted` is a header name, in any case, or a number counted from 1."""
    if wanted in table.columns:
        return wanted
    if wanted.isdecimal() and 1 <= int(wanted) <= len(table.columns):
        return table.columns[int(wanted) - 1]
    for column in table.columns:
        if plain_name(column) == plain_name(wanted):
            return column
    raise Refusal(f"{table.name} has no column “{wanted}”. {describe_columns(table)}")


def describe_columns(table: Table) -> str:
    """What does not look like a name may be a post, which must not reach a job's record."""
    names = [
        name if len(name) <= 30 and name.count(" ") < 3 and name.isprintable() else "…" for name in table.columns[:30]
    ]
    return f"Its columns are: {', '.join(f'{number} “{name}”' for number, name in enumerate(names, 1))}."


def is_own_export(table: Table) -> bool:
    return table.columns[:2] == ["id", "text"] and any(marks <= set(table.columns) for marks in OWN_COLUMNS)


@lru_cache(10_000)
def is_about_author(column: str) -> bool:
    name = plain_name(column)
    return name in NAMES["author"] or bool(re.search(r"author(?!it)|(^|\.)user\.|user(name|id)$|screenname", name))
