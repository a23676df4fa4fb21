import pytest

OWN = ["Label", "Adjudicate", "Guidelines", "My work"]


@pytest.mark.parametrize(
    ("who", "of_the_project", "personal"),
    [
        ("manager", ["Overview", "Posts", "Quality", "Models", "Export", "Set-up"], OWN),
        ("researcher", ["Overview", "Posts", "Quality", "Models", "Export", "Jobs"], ["Guidelines"]),
        ("adjudicator", [], OWN),
    ],
)
def test_the_projects_tabs_come_first_and_ones_own_work_stands_apart(team, who, of_the_project, personal):
    tabs = team.client(getattr(team, who)).get(f"/p/{team.slug}/guidelines/").context["top_row"]
    expected = [(title, False) for title in of_the_project] + [(title, True) for title in personal]
    assert [(tab["title"], tab["personal"]) for tab in tabs] == expected
