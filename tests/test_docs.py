import re
from pathlib import Path

from django.core.management import get_commands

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


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    links = {page: re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")) for page in PAGES}
    assert [(page.name, link) for page in PAGES for link in links[page] if not (page.parent / link).exists()] == []
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(links[PAGES[0]])
