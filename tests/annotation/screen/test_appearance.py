import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from annotation.models import Item, Protection
from annotation.prelabels import set_prelabels
from collection.models import Post
from tests.support.screen import on_screen, press, saved, start_labelling

WCAG_AA = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"], "resultTypes": ["violations"]}


def check_accessibility(page):
    results = Axe().run(page, options=WCAG_AA)
    assert results.violations_count == 0, results.generate_report()


def test_a_post_is_plain_text_with_masked_handles_and_dead_links(team, screen):
    team.project.context_column = "parent"
    team.project.save()
    team.queue(["@marta_k <img src=x onerror=alert(1)> <b>hi</b> &amp; https://example.org/a"])
    Post.objects.update(key="OFF-17", metadata={"parent": "@omid <i>what?</i>", "label": "secret"})
    page = screen()
    assert on_screen(page) == "@USER <img src=x onerror=alert(1)> <b>hi</b> &amp; https://example.org/a"
    expect(page.locator("#context p")).to_have_text("@USER <i>what?</i>")
    expect(page.locator("#passages :is(a, img, b, i)")).to_have_count(0)
    assert not any(hidden in page.content() for hidden in ("marta_k", "omid", "OFF-17", "secret"))


@pytest.mark.parametrize(
    ("locale", "text", "side"), [("en", "@USER این فیلم خوب نبود", "right"), ("fa", "@USER not a good film", "left")]
)
def test_a_post_keeps_its_own_direction_in_either_language(team, screen, locale, text, side):
    team.queue([text])
    page = screen(locale=locale)
    post, handle = page.locator("#post").bounding_box(), page.locator("#post .handle").bounding_box()
    gaps = {"left": handle["x"] - post["x"], "right": post["x"] + post["width"] - handle["x"] - handle["width"]}
    assert gaps[side] == pytest.approx(0, abs=1)
    persian = locale == "fa"
    expect(page.locator("html")).to_have_attribute("dir", "rtl" if persian else "ltr")
    expect(page.locator("legend")).to_have_text("آیا این پست توهین‌آمیز است؟" if persian else "Is this post offensive?")
    expect(page.get_by_text("یک مدل زبانی از انگلیسی ترجمه کرده")).to_have_count(int(persian))


@pytest.mark.parametrize(("scheme", "locale"), [("light", "en"), ("dark", "fa")])
def test_the_pages_pass_axe(team, visit, scheme, locale):
    Protection.objects.create(project=team.project, consent_text="I take part.", support_url="https://example.org")
    items = team.queue([f"@someone post {n} https://example.org" for n in range(3)])
    set_prelabels(team.project, [(item.post_id, "NOT", 0.9) for item in items], "run")
    Item.objects.update(suggestion_seat=0)
    page = visit(team.annotators[0], "/p/study/label/", color_scheme=scheme, locale=locale)
    check_accessibility(page)
    page.check("[name=consent]")
    start_labelling(page)
    press(page, "1")
    saved(page)
    page.context.set_offline(True)
    press(page, "z", "f", "a", "Enter", "x", "2", "1")
    expect(page.locator("#offline")).to_be_visible()
    check_accessibility(page)
    page.context.set_offline(False)
    press(page, "Escape")
    for key in "sfh?":
        press(page, key)
        expect(page.locator("dialog[open]")).to_be_visible()
        check_accessibility(page)
        press(page, "Escape")
    page.goto("/p/study/guidelines/")
    check_accessibility(page)
