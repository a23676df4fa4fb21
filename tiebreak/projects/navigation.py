"""A project's tabs. Each module in an app's `pages` package may list some as `tabs`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.functional import Promise

from tiebreak.discovery import modules_in
from tiebreak.projects.access import Can
from tiebreak.projects.models import Project


@dataclass(frozen=True)
class Tab:
    position: int
    title: str | Promise
    route: str
    power: Can
    section: str | Promise = ""  # tabs of one section share a place in the top row, and fill the second

    @property
    def personal(self) -> bool:
        """A person's own work stands apart from the tabs that run the project."""
        return self.power in (Can.ENTER, Can.LABEL, Can.ADJUDICATE)


def tabs_for(project: Project, role: str) -> Iterator[tuple[Tab, str]]:
    tabs: list[Tab] = [tab for module in modules_in("pages") for tab in getattr(module, "tabs", [])]
    for tab in sorted(tabs, key=lambda tab: (tab.personal, tab.position)):
        if tab.power.held_by(role):
            yield tab, reverse(tab.route, args=[project.slug])


def navigation(request: HttpRequest) -> dict[str, Any]:
    """The template context of every page."""
    context: dict[str, Any] = {"demo": settings.DEMO}
    project, role = getattr(request, "project", None), getattr(request, "role", "")
    if project is None:
        return context
    tabs = list(tabs_for(project, role))
    here = max((url for _, url in tabs if request.path.startswith(url)), key=len, default=None)
    sections: dict[str, list[dict[str, Any]]] = {}
    for tab, url in tabs:
        entry = {"title": tab.title, "url": url, "current": url == here, "personal": tab.personal}
        sections.setdefault(str(tab.section or tab.title), []).append(entry)
    top_row, second_row = [], []
    for title, entries in sections.items():
        current = any(entry["current"] for entry in entries)
        several = len(entries) > 1
        top_row.append(entries[0] | {"current": current} | ({"title": title} if several else {}))
        if current and several:
            second_row = entries
    can = {power.name.lower(): power.held_by(role) for power in Can}
    return context | {"project": project, "can": can, "top_row": top_row, "second_row": second_row}
