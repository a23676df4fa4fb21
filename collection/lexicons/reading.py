"""Lexicon files: a word list, a table with a column of terms (as HurtLex), or one column for each topic."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from collection.files.rows import DELIMITERS, Cells, Reading, Rejected, Table, as_text, plain_name
from collection.files.tables import read_table
from collection.lexicons.terms import Entry
from tiebreak.errors import Refusal

TERM_COLUMNS = ("lemma", "term", "terms", "word", "words", "ngram", "keyword", "keywords", "phrase", "text")
CATEGORY_COLUMNS = ("category", "topic", "type", "class", "label")
MOST_TERMS, LONGEST_TERM, LONGEST_CATEGORY = 200_000, 200, 60
NUMBER = re.compile(r"[-+]?\d*[.,]?\d+")

Numbered = Iterator[tuple[int, Entry]]


def read_lexicon(path: Path, name: str = "", language: str = "") -> list[Entry]:
    """`language` tells which Windows encoding to expect."""
    name = name or path.name
    entries: list[Entry] = []
    for line, entry in _entries(path, name, Reading(language=language)):
        if not entry.text:
            continue
        if len(entry.text) > LONGEST_TERM or len(entry.category) > LONGEST_CATEGORY:
            most = f"{LONGEST_TERM} characters, and a category {LONGEST_CATEGORY}"
            raise Refusal(f"Line {line} of {name} is too long: a term has at most {most}. Is this file a lexicon?")
        if re.search("[\0\ud800-\udfff\ufffd]", entry.text + entry.category):
            raise Refusal(f"Line {line} of {name} holds a broken character. Save the file as UTF-8.")
        if len(entries) == MOST_TERMS:
            raise Refusal(f"{name} has more than the limit of {MOST_TERMS:,} terms.")
        entries.append(entry)
    return entries


def _entries(path: Path, name: str, reading: Reading) -> Numbered:
    table = read_table(path, reading, name=name)
    if table.format == "lines" or (table.format == "csv" and len(table.columns) <= 1):
        table = read_table(path, replace(reading, format="lines"), name=name)
        if not (delimiter := _delimiter(table)):
            return _word_list(table)
        reading = replace(reading, format="csv", delimiter=delimiter)
    table = read_table(path, reading, names=(*TERM_COLUMNS, *CATEGORY_COLUMNS), name=name)
    if column := _column(table, TERM_COLUMNS):
        return _term_table(table, column)
    if table.format not in ("csv", "excel"):
        raise Refusal(f"{name} has no field of terms. Call it “term”.")
    if len(table.columns) <= 1:
        return _word_list(read_table(path, replace(reading, no_header=True), name=name))
    if not table.sample:  # one row of words
        return ((1, Entry(word)) for word in table.columns)
    filled = [[cell for row in table.sample if (cell := as_text(row[column]))] for column in table.columns]
    if any(len(cells) > 2 * len(set(cells)) or (cells and all(map(NUMBER.fullmatch, cells))) for cells in filled):
        raise Refusal(
            f"It is not clear which column of {name} holds the terms. Head it “term”, and any categories “category”."
        )
    if unnamed := [column for column, cells in zip(table.columns, filled, strict=True) if cells and column.isdecimal()]:
        raise Refusal(f"Column {unnamed[0]} of {name} has no topic above it. Put the topics in the first row.")
    return ((line, Entry(as_text(row[topic]), topic)) for line, row in _rows(table) for topic in table.columns)


def _delimiter(lines: Table) -> str:
    """One that too many lines hold for it to be part of their phrases."""
    texts = [row["text"].strip().rstrip(",;") for row in lines.sample]
    counts = {name: sum(mark in text for text in texts) for name, mark in DELIMITERS.items()}
    name = max(counts, key=counts.__getitem__)
    return name if counts[name] > max(len(texts) / 5, len(texts) > 1) else ""


def _column(table: Table, names: Iterable[str]) -> str:
    by_name = {plain_name(column): column for column in table.columns}
    return next((by_name[name] for name in names if name in by_name), "")


def _rows(table: Table) -> Iterator[tuple[int, Cells]]:
    for row in table.rows:
        if not isinstance(row, Rejected):
            yield row
        elif "repeats the header" not in row.reason:
            raise Refusal(f"{table.unit.title()} {row.line} of {table.name} cannot be read. {row.reason}")


def _word_list(table: Table) -> Numbered:
    rows = ((line, as_text(row[table.columns[0]]).rstrip(",;").strip('"')) for line, row in _rows(table))
    terms = ((line, Entry(text)) for line, text in rows if not text.startswith("# "))
    yield from (first for first in islice(terms, 1) if plain_name(first[1].text) not in TERM_COLUMNS)
    yield from terms


def _term_table(table: Table, column: str) -> Numbered:
    category, level = _column(table, CATEGORY_COLUMNS), _column(table, ["level"])
    for line, row in _rows(table):
        inclusive = as_text(row.get(level)).lower() == "inclusive"
        yield line, Entry(as_text(row.get(column)), as_text(row.get(category)), inclusive)
