"""What the screen does for its reader between and around the posts."""

from datetime import UTC, datetime

from playwright.sync_api import expect

from annotation.guidelines import publish
from annotation.models import Item, KnownAnswer, Preferences, Protection, Round, Vote
from annotation.schemes.loading import preset
from collection.lexicons.terms import Entry, create_lexicon
from tests.support.screen import on_screen, press, saved, standing_votes, start_labelling


def test_blur_and_masks_hold_until_revealed(team, visit):
    team.queue(["a silly idea", "a silly plan"])
    create_lexicon(team.project, "mild", [Entry("silly")])
    page = visit(team.annotators[0], "/p/study/label/")
    expect(page.get_by_role("heading", name="Content warning")).to_be_visible()
    page.check("[name=mask]")
    page.check("[name=blur]")
    start_labelling(page)
    passages = page.locator("#passages")
    press(page, "1")  # nobody labels what they have not read
    expect(passages).not_to_have_css("filter", "none")
    press(page, "Space")
    expect(passages).to_have_css("filter", "none")
    assert "silly" not in page.content()
    press(page, "Space")
    text = on_screen(page)
    press(page, "1", "h")
    expect(passages).not_to_have_css("filter", "none")
    expect(page.locator("#history-dialog .passage")).to_have_text("Hidden post")
    saved(page)
    assert standing_votes() == {text: "NOT"}


def test_a_break_is_offered_after_steady_work_and_the_day_has_an_end(team, screen):
    team.queue(12)
    Protection.objects.create(project=team.project, daily_limit=8, support_url="https://example.org/help")
    Preferences.objects.create(project=team.project, user=team.annotators[0], break_minutes=15, guideline_seen=1)
    page = screen(warned=True)
    reminder = page.locator("#break-dialog")
    for minute in (0, 4, 20, 24, 28, 32, 36):  # the gap before the third is a break
        expect(reminder).to_be_hidden()
        page.clock.set_fixed_time(datetime(2030, 1, 1, 9, minute, tzinfo=UTC))
        press(page, "1")
    expect(reminder.get_by_role("link", name="Get support")).to_have_attribute("href", "https://example.org/help")
    press(page, "1", "Enter")
    expect(page.locator("#today")).to_have_text("Today: 7 of 8")
    press(page, "1")
    expect(page.get_by_text("That is all for today")).to_be_visible()
    assert Vote.objects.count() == 8


def test_new_guidelines_are_announced_once_between_posts(team, screen):
    team.queue(3)
    page = screen()
    publish(team.project, "Sarcasm counts.", "On <sarcasm>", [team.round], based_on=1)
    with page.expect_response("**/assignments/"):
        first = on_screen(page)
        press(page, "1")
    page.wait_for_timeout(200)
    news, second = page.locator("#news-dialog"), on_screen(page)
    expect(news).to_be_hidden()
    press(page, "1")
    expect(news).to_contain_text("On <sarcasm>")
    with page.expect_response("**/guideline-seen/"):
        press(page, "1", "Enter")
    page.reload()
    saved(page)
    third = on_screen(page)
    press(page, "1")
    saved(page)
    assert dict(Vote.objects.values_list("item__post__text", "guideline")) == {first: 1, second: 1, third: 2}


def test_practice_answers_get_feedback_even_after_a_reload(team, screen):
    practice = Round.every.create(project=team.project, name="practice", kind="practice", percent=50)
    for post in team.add_posts(["first try", "second try"]):
        item = Item.objects.create(round=practice, post=post, seats=0)
        KnownAnswer.objects.create(item=item, label="NOT", explanation=f"The {post.text} is <mild>.")
    team.queue(["real work"])
    page = screen()
    feedback = page.locator("#feedback")
    page.route("**/vote/", lambda route: route.abort())
    press(page, "2", "2", "1")
    expect(feedback).to_contain_text("Checking your answer…")
    page.reload()
    page.unroute_all(behavior="wait")
    expect(feedback).to_contain_text("The expected answer is “Not offensive”. You answered “Offensive › Untargeted”.")
    expect(feedback).to_contain_text("The first try is <mild>.")
    press(page, "Enter", "1")
    expect(feedback).to_contain_text("Right: Not offensive")
    press(page, "Enter")
    expect(page.locator("#passed-dialog")).to_be_visible()
    press(page, "Enter")
    expect(page.locator("#practice")).to_be_hidden()
    assert on_screen(page) == "real work"
    assert standing_votes() == {"first try": "OFF/UNT", "second try": "NOT"}


def test_an_answer_that_a_new_scheme_refuses_is_asked_for_again(team, screen):
    team.queue(1)
    page = screen()
    team.project.scheme_versions.create(number=2, tree=preset("severity")[0].data)
    press(page, "2", "2")
    expect(page.locator("#scheme-dialog")).to_be_visible()
    press(page, "Enter")
    expect(page.locator("legend")).to_have_text("Does this post harass someone?")
    expect(page.locator("#refused")).to_contain_text("its questions may have changed")
    press(page, "2", "5")
    page.get_by_role("button", name="Dismiss").click()
    saved(page)
    assert list(standing_votes().values()) == ["HAR/INT"]
