"""Lexicon files: a word list, a table with a column of terms (as HurtLex), or one column for each topic."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from collection.files.columns import first_column
from collection.files.grids import TITLE_ROWS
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
    for line, entry in _entries(path, name, Reading(language=language, ragged=True)):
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
    is_plain_text = table.format == "lines"
    if is_plain_text or (table.format == "csv" and len(table.columns) <= 1):
        table = read_table(path, replace(reading, format="lines"), name=name)
        if not (delimiter := _delimiter(table)):
            return _word_list(table, "text")
        reading = replace(reading, format="csv", delimiter=delimiter)
    table = read_table(path, reading, names=(*TERM_COLUMNS, *CATEGORY_COLUMNS), name=name)
    if table.format == "json" and table.columns == ["id", "text"] and not _has_ids(table):
        return _keyed(table)
    if column := first_column(table, TERM_COLUMNS):
        return _term_table(table, column)
    if table.format not in ("csv", "excel"):
        raise Refusal(f"{name} has no field of terms. Call it “term”.")
    if table.format == "excel" or len(table.columns) <= 1:
        whole = read_table(path, replace(reading, no_header=True), name=name)
        columns = [column for column in whole.columns if any(as_text(row[column]) for row in whole.sample)]
        if len(columns) <= 1 and not whole.first_fault:
            return _word_list(whole, "".join(columns))
    if not (table.sample or table.first_fault):  # one row of words
        return ((1, Entry(word)) for word in table.columns if not word.isdecimal())
    if is_plain_text and reading.delimiter != "tab":
        raise Refusal(f"Some lines of {name} hold several terms. Put one on each line, or save topics as a .csv file.")
    return _topics(table)


def _topics(table: Table) -> Numbered:
    filled = {topic: [cell for row in table.sample if (cell := as_text(row[topic]))] for topic in table.columns}
    if table.first_fault or any(cells and topic.isdecimal() for topic, cells in filled.items()):
        raise Refusal(f"A column of {table.name} has no topic above it. Put the topics in the first row.")
    for topic, cells in filled.items():
        if len(cells) > 2 * len(set(cells)) or cells.count(topic) > len(cells) / 5 or _are_numbers(cells):
            raise Refusal(
                f"It is not clear which column of {table.name} holds the terms. "
                "Head it “term”, and any categories “category”."
            )
    return ((line, Entry(as_text(row[topic]), topic)) for line, row in _rows(table) for topic in table.columns)


def _are_numbers(cells: list[str]) -> bool:
    return bool(cells) and all(map(NUMBER.fullmatch, cells))


def _has_ids(table: Table) -> bool:
    return all(isinstance(row.get("text"), str) and re.search(r"\d", as_text(row.get("id"))) for row in table.sample)


def _keyed(table: Table) -> Numbered:
    """A JSON object, of topics with their terms or of terms with their weights."""
    for line, row in _rows(table):
        key, value = as_text(row.get("id")), row.get("text")
        if isinstance(value, str):
            raise Refusal(
                f"It is not clear whether the keys of {table.name} are terms. Give each topic a list of them."
            )
        yield from (
            [(line, Entry(as_text(term), key)) for term in value] if isinstance(value, list) else [(line, Entry(key))]
        )


def _delimiter(lines: Table) -> str:
    """A phrase may hold a comma, but then a space follows, and most lines have none."""
    texts = [text for row in lines.sample if not (text := row["text"].strip().rstrip(",;")).startswith("# ")]

    def count(mark: str) -> int:
        holding = sum(mark in text for text in texts)
        if holding > len(texts) / 5 and mark in texts[0]:
            return holding
        return sum(mark in text.replace(f"{mark} ", "") for text in texts[:TITLE_ROWS])

    name = max(DELIMITERS, key=lambda name: count(DELIMITERS[name]))
    return name if count(DELIMITERS[name]) > (len(texts) > 1) else ""


def _rows(table: Table) -> Iterator[tuple[int, Cells]]:
    for row in table.rows:
        if not isinstance(row, Rejected):
            yield row
        elif "repeats the header" not in row.reason:
            raise Refusal(f"{table.unit.title()} {row.line} of {table.name} cannot be read. {row.reason}")


def _word_list(table: Table, column: str) -> Numbered:
    rows = ((line, as_text(row[column]).rstrip(",;").strip('"')) for line, row in _rows(table))
    terms = ((line, Entry(text)) for line, text in rows if not text.startswith("# "))
    yield from (first for first in islice(terms, 1) if plain_name(first[1].text) not in TERM_COLUMNS)
    yield from terms


def _term_table(table: Table, column: str) -> Numbered:
    category, level = first_column(table, CATEGORY_COLUMNS), first_column(table, ["level"])
    for line, row in _rows(table):
        inclusive = as_text(row.get(level)).lower() == "inclusive"
        yield line, Entry(as_text(row.get(column)), as_text(row.get(category)), inclusive)
