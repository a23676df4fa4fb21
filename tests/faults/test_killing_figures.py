from annotation.kept import kept
from annotation.quality.sway import describe_sway
from tests.faults.killing import covers


@covers("figures")
def test_a_page_gets_its_figures(team, work_with_kills, monkeypatch):
    monkeypatch.setattr("annotation.kept.MOST_LIVE", 0)
    team.label("NOT", "NOT")
    assert kept(describe_sway, team.project).figures is None
    work_with_kills()
    assert kept(describe_sway, team.project).figures == describe_sway(team.project)
