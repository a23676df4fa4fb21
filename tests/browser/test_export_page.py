from pathlib import Path

from playwright.sync_api import expect


def test_the_form_downloads_a_filtered_file_and_then_says_what_it_left_out(team, visit):
    team.label("NOT", "NOT")
    team.label("OFF/UNT", "OFF/UNT")
    page = visit(team.researcher, "/p/study/export/")
    page.get_by_text("Filters and options").click()
    page.get_by_label("OFF", exact=True).check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert Path(download.value.path()).read_text().count("\n") == 1
    expect(page.get_by_text("Wrote 1 row. Left out: 1 filtered out by label.")).to_be_visible()
