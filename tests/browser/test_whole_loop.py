"""From an empty data folder to pre-labels, in Chromium, against `tiebreak serve` with its real workers."""

import csv
import json
from pathlib import Path

from playwright.sync_api import expect

from modeling.demo.posts import demo_posts
from tests.support.instance import wait_for
from tests.support.screen import on_screen, press, saved, start_labelling

KEYS = {"NOT": "1", "OFF/UNT": "22", "OFF/TIN/IND": "211", "OFF/TIN/GRP": "212", "OFF/TIN/OTH": "213"}
VOTES = {  # what each of the three annotators thinks of each post
    "What a lovely morning": ("NOT", "NOT", "NOT"),
    "You are a fool": ("OFF/TIN/IND", "OFF/TIN/IND", "OFF/TIN/IND"),
    "Damn this weather": ("OFF/UNT", "NOT", "OFF/UNT"),
    "That club is full of clowns": ("OFF/TIN/IND", "OFF/TIN/GRP", "OFF/TIN/OTH"),
}


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def create_account(page, link, name):
    page.goto(link)
    page.get_by_label("Username").fill(name)
    for field in page.locator("input[type=password]").all():
        field.fill("plum jam weekend")
    click(page, "Continue")
    return page


def invite(admin, page, name, role):
    admin.goto("/p/study/members/")
    admin.get_by_label("Role", exact=True).select_option(role)
    click(admin, "Create a link")
    return create_account(page, admin.locator("#invitation").input_value(), name)


def upload(page, file, rows):
    with file.open("w", encoding="utf-8", newline="") as out:
        csv.writer(out).writerows(rows)
    page.goto("/p/study/import/")
    page.get_by_label("File of posts").set_input_files(file)
    click(page, "Preview")
    click(page, "Import")
    expect(page.get_by_text("Added", exact=True)).to_be_visible()


def queue_everything(page):
    page.goto("/p/study/samples/")
    page.get_by_role("button", name="Queue every").click()
    expect(page.get_by_role("status")).to_contain_text("Queued")


def answer(page, number, expected):
    """Label what the queue has for this annotator, which must be exactly the expected posts."""
    seen = set()
    for _ in expected:
        expect(page.locator("#post")).to_be_visible()
        seen.add(on_screen(page))
        press(page, *KEYS[VOTES[on_screen(page)][number]])
        saved(page)
    expect(page.locator("#idle [data-reason=done]")).to_be_visible()
    assert seen == set(expected)


def test_the_whole_loop(instance, new_page, tmp_path):
    def browser():
        return new_page(base_url=instance.url)

    # 1. A project, its people and its posts.
    admin = create_account(browser(), instance.start()["link"], "admin")
    click(admin, "New project", "link")
    admin.get_by_label("Name", exact=True).fill("A study")
    admin.get_by_label("Short name").fill("study")
    click(admin, "Create project")
    annotators = [start_labelling(invite(admin, browser(), f"annotator{n}", "annotator")) for n in range(3)]
    researcher = invite(admin, browser(), "researcher", "researcher")
    for page in annotators:
        page.goto("/p/study/guidelines/")  # an open screen would take work as soon as there is some
    upload(admin, tmp_path / "posts.csv", [("id", "text"), *enumerate(VOTES)])
    queue_everything(admin)

    # 2 and 3. Two votes, a blind third and an adjudication, while the dashboard follows by itself.
    tie_breaks = researcher.locator("div:has(> dt:text('Tie-breaks waiting')) dd")
    for number, posts in enumerate([list(VOTES), list(VOTES), list(VOTES)[2:]]):
        annotators[number].goto("/p/study/label/")
        answer(annotators[number], number, posts)
        annotators[number].goto("/p/study/guidelines/")
        expect(tie_breaks).to_have_text("2" if number == 1 else "0")
    expect(researcher.get_by_text("75.0%").first).to_be_visible()
    admin.goto("/p/study/adjudicate/")
    with admin.expect_navigation():
        admin.click("#start")
    expect(admin.locator("#dispute .subject")).to_have_text("That club is full of clowns")
    admin.keyboard.type("212its members\n")
    expect(admin.locator("#nothing-waiting")).to_be_visible()

    # 4. A snapshot, with enough imported labels to learn from.
    known = [post for post in demo_posts().values() if post.language == "en"]
    upload(admin, tmp_path / "known.csv", [("id", "text", "label"), *((p.id, p.text, p.label) for p in known)])
    click(researcher, "Export", "link")
    click(researcher, "Freeze a snapshot")
    expect(researcher.get_by_role("status")).to_contain_text("Froze snapshot")
    with researcher.expect_download() as download:
        click(researcher, "JSON Lines", "link")
    rows = [json.loads(line) for line in Path(download.value.path()).read_bytes().splitlines()]
    assert [(row["label"], row["settled_by"], len(row["votes"])) for row in rows if row["text"] in VOTES] == [
        ("NOT", "agreement", 2),
        ("OFF/TIN/IND", "agreement", 2),
        ("OFF/UNT", "majority", 3),
        ("OFF/TIN/GRP", "adjudication", 3),
    ]

    # 5. Training, from the admin panel.
    upload(
        admin,
        tmp_path / "more.csv",
        [("text",), *((f"{post.text}, {post.text.lower()}, so they say",) for post in known[::40])],
    )
    queue_everything(admin)
    admin.goto("/admin/modeling/run/add/")
    admin.get_by_label("Project").select_option(label="A study")
    admin.get_by_label("Recipe", exact=True).select_option("quick")
    click(admin, "Start")
    expect(admin.get_by_text("posts of the test split").first).to_be_visible()

    # 6. Pre-labels: of the two people who get a post, never both see one.
    instance.run("prelabels", "set", "study", "--least-percent", 0)
    click(admin, "Activate")
    ready = "from annotation.models import Prelabel; print(Prelabel.objects.exists())"
    wait_for(lambda: instance.python(ready) == "True")
    shown = []
    for page in annotators[:2]:
        page.goto("/p/study/label/")
        for _ in known[::40]:
            expect(page.locator("#post")).to_be_visible()
            if page.locator("#suggestion").is_visible():
                shown.append(on_screen(page))
            press(page, "1")
            saved(page)
    assert len(shown) == len(set(shown)) > 0
