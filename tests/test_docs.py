import argparse
import re
from pathlib import Path

from django.core.management import get_commands, load_command_class

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def test_every_command_is_listed():
    listed = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    ours = [name for name, app in get_commands().items() if not app.startswith("django")]
    assert "serve" in ours
    assert [name for name in ours if f"`{name}`" not in listed] == []


def test_every_setting_is_documented():
    files = [
        file for app in ("tiebreak", "collection", "annotation", "modeling") for file in (ROOT / app).rglob("*.py")
    ]
    names = {name for file in files for name in re.findall(r'"(TIEBREAK_[A-Z_]+)"', file.read_text(encoding="utf-8"))}
    assert {name for name in names if name not in MANUAL} == {"TIEBREAK_DEMO"}  # only `serve --demo` sets it


def test_every_anchor_names_a_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = [
        (page.parent / file if file else page, anchor)
        for page in PAGES
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [(page.name, anchor) for page, anchor in links if anchor not in anchors(page)] == []


def test_every_command_line_in_the_manual_uses_real_options():
    lines = re.findall(r"(?:^ *|`)tiebreak ([a-z]+)( [^`#\n]*)", MANUAL, re.MULTILINE)
    assert {name for name, _ in lines} <= get_commands().keys()
    unknown = [
        (name, option)
        for name, rest in lines
        for option in re.findall(r"--[a-z-]+", rest)
        if option not in options_of(load_command_class(get_commands()[name], name).create_parser("tiebreak", name))
    ]
    assert len(lines) > 50
    assert unknown == []


def options_of(parser):
    found = set()
    for action in parser._actions:
        found.update(action.option_strings)
        if isinstance(action, argparse._SubParsersAction):  # its actions, such as `add` in `member add`
            found.update(*map(options_of, action.choices.values()))
    return found


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    links = {page: re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")) for page in PAGES}
    assert [(page.name, link) for page in PAGES for link in links[page] if not (page.parent / link).exists()] == []
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(links[PAGES[0]])
