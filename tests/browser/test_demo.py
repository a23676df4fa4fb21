import re

from playwright.sync_api import expect

from tests.support.screen import press, saved, start_labelling


def test_one_person_meets_a_vote_a_prelabel_an_adjudication_and_agreement(instance, new_page):
    instance.run("project", "create", "real")
    page = new_page()
    page.goto(instance.start("--demo")["link"])
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("model-written and model-labelled")).to_be_visible()
    finished = page.locator("dd").first
    before = finished.inner_text()

    page.get_by_role("link", name="Label", exact=True).click()
    start_labelling(page)
    sureness = []
    for _ in range(6):
        expect(page.locator("#post")).to_be_visible()
        suggested = page.locator("#suggestion").is_visible()
        if suggested:
            sureness += re.findall(r"(\d+)% sure", page.inner_text("#suggestion"))
        press(page, "Enter" if suggested else "1")
        saved(page)
    assert len(sureness) >= 2
    assert min(map(int, sureness)) >= 60

    page.get_by_role("link", name="Overview").click()
    expect(finished).not_to_have_text(before)  # the colleagues follow

    page.get_by_role("link", name="Adjudicate", exact=True).click()
    dispute = page.locator("#dispute .subject")
    first = dispute.inner_text()
    page.keyboard.type("212about a group\n")
    expect(dispute).not_to_have_text(first)

    page.get_by_role("link", name="Quality").click()
    expect(page.get_by_text("Krippendorff's alpha").first).to_be_visible()
    assert [project["slug"] for project in instance.run("project", "list")["projects"]] == ["real"]
