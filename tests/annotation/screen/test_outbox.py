"""Nothing is lost, and the indicator tells the truth."""

import errno

from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from annotation.models import Assignment, Vote
from tests.support.screen import on_screen, press, saved, standing_votes


def label(page, *answers):
    texts = []
    for keys in answers:
        texts.append(on_screen(page))
        press(page, *keys)
    return texts


def sign_in(page, user):
    user.set_password("a long password")
    user.save()
    page.fill("[name=username]", user.username)
    page.fill("[name=password]", "a long password")
    page.get_by_role("button", name="Sign in").click()


def test_answers_wait_while_offline_and_arrive_in_order(team, screen):
    team.queue(10)
    page = screen()
    page.context.set_offline(True)
    texts = label(page, "1", "1")
    press(page, "z", "2", "2", "z", "2", "1", "3")
    texts += label(page, *"111111")
    expect(page.locator("#saved")).to_have_text("Not saved yet: 10")
    expect(page.get_by_text("No more posts at hand")).to_be_visible()
    assert not Vote.objects.exists()
    page.context.set_offline(False)
    saved(page)
    assert standing_votes() == dict.fromkeys(texts, "NOT") | {texts[1]: "OFF/TIN/OTH"}
    assert on_screen(page) not in texts
    expect(page.locator("#offline")).to_be_hidden()


def test_answers_outlive_a_reload_a_failing_server_and_a_lost_reply(team, screen):
    team.queue(4)
    page = screen()
    page.route("**/vote/", lambda route: route.fulfill(status=200, body="<p>Sign in to this hotspot</p>"))
    texts = label(page, "1", "22")
    expect(page.locator("#saved")).to_have_text("Not saved yet: 2")
    assert not any(text in page.evaluate("JSON.stringify(localStorage)") for text in texts)

    page.route("**/vote/", lambda route: route.fetch() and route.fulfill(status=502, json={"detail": "No reply."}))
    page.reload()
    expect(page.locator("#saved")).to_have_text("Not saved yet: 2")
    page.unroute_all(behavior="wait")
    saved(page)
    assert standing_votes() == dict(zip(texts, ["NOT", "OFF/UNT"], strict=True))
    assert Vote.objects.count() == 2
    assert on_screen(page) not in texts


def test_answers_outlive_an_expired_sign_in(team, screen):
    team.queue(3)
    page = screen()
    Session.objects.all().delete()
    texts = label(page, "1", "1")
    expect(page.locator("#saved")).to_have_text("Not saved yet: 2")
    page.locator("#signed-out a").click()
    sign_in(page, team.annotators[0])
    saved(page)
    assert standing_votes() == dict.fromkeys(texts, "NOT")


def test_on_a_shared_computer_answers_wait_for_their_author(team, screen):
    team.queue(3)
    first, second, _ = team.annotators
    page = screen(first)
    other = page.context.new_page()
    other.goto("/sign-in/?next=/p/study/label/")
    sign_in(other, second)
    other.click("#start")
    saved(other)

    [text] = label(page, "1")
    expect(page.locator("#signed-out")).to_be_visible()
    other.reload()
    saved(other)
    assert not Vote.objects.exists()

    other.goto("/sign-in/?next=/p/study/guidelines/")
    sign_in(other, first)
    saved(page)  # without a reload, although the session and its CSRF token are new
    assert list(Vote.objects.values_list("annotator__user", "item__post__text")) == [(first.pk, text)]


def test_a_second_tab_takes_over_with_the_outbox(team, screen):
    team.queue(3)
    page = screen()
    page.route("**/vote/", lambda route: route.abort())
    [text] = label(page, "22")
    other = page.context.new_page()
    other.goto(page.url)
    saved(other)
    expect(page.get_by_text("You are labelling in another tab")).to_be_visible()
    press(page, "z", "1", "1")
    other.reload()
    saved(other)
    assert standing_votes() == {text: "OFF/UNT"}


def test_a_refused_answer_is_told_and_holds_up_no_other(team, screen):
    team.queue(3)
    page = screen()
    [first] = label(page, "1")
    saved(page)
    Assignment.objects.filter(state="voted").update(outcome_shown=True)
    press(page, "z", "2", "2")
    [second] = label(page, "1")
    for _ in ("now", "and after a reload"):
        expect(page.locator("#refused")).to_contain_text("Your answer “Offensive › Untargeted”")
        expect(page.locator("#refused")).to_contain_text("can no longer be changed")
        expect(page.locator("#saved")).to_have_text("Not saved yet: 1")
        page.reload()
    page.get_by_role("button", name="Dismiss").click()
    saved(page)
    assert standing_votes() == {first: "NOT", second: "NOT"}


def test_without_storage_answers_are_still_sent_and_the_risk_is_told(team, screen):
    team.queue(2)
    page = screen()
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new DOMException('full') } }")
    page.context.set_offline(True)
    [text] = label(page, "1")
    expect(page.locator("#no-storage")).to_be_visible()
    page.context.set_offline(False)
    saved(page)
    assert standing_votes() == {text: "NOT"}


def test_an_answer_that_the_server_cannot_save_is_kept_and_sent_again(team, screen, monkeypatch):
    team.queue(3)
    page = screen()

    def disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("annotation.tallies._row_id", disk_full)  # late in the vote's transaction
        [text] = label(page, "1")
        expect(page.locator("#unavailable")).to_contain_text("its disk may be full")
        expect(page.locator("#saved")).to_have_text("Not saved yet: 1")
        assert not Vote.objects.exists()
    saved(page)
    assert standing_votes() == {text: "NOT"}
    expect(page.locator("#unavailable")).to_be_hidden()
