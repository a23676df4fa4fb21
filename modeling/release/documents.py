"""The card, the data statement, the guidelines and the parts for a paper."""

import re
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import orjson
from django.template.loader import render_to_string

from annotation.gold.tables import describe_left_out
from annotation.schemes.loading import scheme_as_yaml
from modeling.release.figures import Figures
from modeling.release.metadata import card_header
from modeling.release.prose import Prose
from modeling.reports.tables import LATEX, Table

MOST_DRAWS = 20  # in the card; sampling.json has them all
WORDING = ("name", "question", "title", "definition", "examples")
_MARKUP = re.compile(r"[\\`*\[\]<>|&#~$]|(?<![^\W_])_|_(?![^\W_])")


def one_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


def as_markdown(value: Any) -> Any:
    """Everything that a template is given passes through here, so users' text stays text."""
    if isinstance(value, list):
        return [as_markdown(part) for part in value]
    if isinstance(value, Table):
        if not value.rows:
            return ""
        heading, *rows = ("| " + " | ".join(as_markdown(text) for text, _ in row) + " |" for row in value.shown())
        rule = "|" + "".join("--:|" if number else "---|" for number in value.numeric())
        return "\n".join([heading, rule, *rows])
    return _MARKUP.sub(r"\\\g<0>", one_line(value)) if isinstance(value, str) else value


def as_latex(text: str) -> str:
    return one_line(text).translate(LATEX)


def write_documents(prose: Prose, folder: Path) -> None:
    figures, methods = prose.figures, prose.methods()
    context = {name: as_markdown(value) for name, value in _context(prose).items()}

    def filled(template: str) -> str:
        text = "\n".join(line.strip() for line in render_to_string(f"release/{template}", context).splitlines())
        return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"

    tables = [figures.classes, *figures.agreement, figures.settled, figures.arms, figures.sources, figures.baselines]
    scheme = replace(figures.scheme, data=_reworded(figures.scheme.data, figures))
    documents = {
        "README.md": card_header(figures) + filled("card.md"),
        "DATA_STATEMENT.md": filled("statement.md"),
        "GUIDELINES.md": _guidelines(figures),
        "scheme.yaml": scheme_as_yaml(scheme),
        "sampling.json": orjson.dumps(figures.draws, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE).decode(),
        "paper/methods.md": as_markdown(methods) + "\n",
        "paper/methods.tex": as_latex(methods) + "\n",
        "paper/tables.tex": "\n".join(_in_single_lines(table).as_latex() for table in tables if table.rows),
    }
    (folder / "paper").mkdir()
    for name, text in documents.items():
        (folder / name).write_bytes(text.encode())


def _in_single_lines(table: Table) -> Table:
    rows = [[one_line(cell) if isinstance(cell, str) else cell for cell in row] for row in table.rows]
    return replace(table, rows=rows)


def _context(prose: Prose) -> dict[str, Any]:
    figures, contents, privacy = prose.figures, prose.contents, prose.privacy
    sentences = "overview sampling scheme procedure prelabels prevalence overlap protection masked"
    tables = "sources arms lexicons answers classes settled baselines"
    return {
        **{name: getattr(prose, name)() for name in sentences.split()},
        **{name: getattr(figures, name) for name in tables.split()},
        "name": privacy.wording(figures.project.name),
        "language": prose.record["language"],
        "licence": privacy.options.licence,
        "hash": figures.snapshot.digest,
        "frozen": f"{figures.snapshot.created_at:%Y-%m-%d}",
        "version": version("tiebreak"),
        "draws": figures.draws_table(MOST_DRAWS),
        "more_draws": len(figures.draws) > MOST_DRAWS,
        "agreement": [[table.title, table] for table in figures.agreement if table.rows],
        "annotators": len(contents.annotators),
        "imported": bool(contents.settled["import"]) or contents.cast_here.total() < contents.rows["votes"],
        "cast_here": contents.cast_here.total(),
        "left_out": describe_left_out(contents.left_out),
        "splits": contents.splits,
        "has_votes": bool(contents.rows["votes"]),
        "parquet": contents.extension == "parquet",
        "grade": contents.maker.grade,
        "from_x": bool(privacy.from_x & contents.origins.keys()),
        "youtube": any(privacy.origins[pk].platform == "youtube" for pk in contents.origins),
    }


def _reworded(data: Any, figures: Figures, key: str = "") -> Any:
    if isinstance(data, dict):
        return {name: part if name == "derived" else _reworded(part, figures, name) for name, part in data.items()}
    if isinstance(data, list):
        return [_reworded(part, figures, key) for part in data]
    return figures.privacy.wording(data) if key in WORDING and data else data


def _guidelines(figures: Figures) -> str:
    """They are Markdown already. As on the labelling screen, HTML in them stays text."""
    parts = []
    for guideline in reversed(figures.snapshot.record["guidelines"]):
        text = re.sub(r"<(?=[A-Za-z/!?])", "&lt;", figures.privacy.wording(guideline["text"]).strip())
        parts.append(f"# Guidelines, version {guideline['number']}\n\n{text or 'None beyond the scheme.'}\n")
    return "\n".join(parts)
