import pytest
from playwright.sync_api import expect

from annotation.models import Assignment, Item, Vote
from annotation.prelabels import set_prelabels
from tests.support.screen import on_screen, press, saved, standing_votes

IND = "OFF/TIN/IND"


def answer(page, code):
    return page.locator(f"button.answer[data-code={code}]")


def read(page):
    """As long as the screen takes a click for the second half of a double one."""
    page.wait_for_timeout(350)
    return on_screen(page)


def test_one_key_for_not_and_three_for_an_insult(team, screen):
    team.queue(12)
    page, expected = screen(), {}
    for keys, label in [("1", "NOT"), ("211", IND), ("292", "OFF/UNT")] * 4:  # 9 is no answer
        page.wait_for_selector("#post")
        expected[on_screen(page)] = label
        press(page, *keys)
    saved(page)
    assert len(expected) == 12
    assert standing_votes() == expected
    assert all(0 < seconds < 30 for seconds in Vote.objects.values_list("seconds", flat=True))
    expect(page.locator("#today")).to_have_text("Today: 12")
    expect(page.get_by_text("Nothing to label right now")).to_be_visible()
    scripts = page.evaluate(
        "performance.getEntriesByType('resource').filter(each => each.name.endsWith('.js'))"
        ".map(each => each.decodedBodySize)"
    )
    assert 0 < sum(scripts) < 50_000


def test_enter_accepts_a_pre_label_and_nothing_else(team, screen):
    first, second = sorted(team.queue(2), key=lambda item: item.rank)
    Item.objects.update(suggestion_seat=0)
    set_prelabels(team.project, [(first.post_id, IND, 0.874)], "run")
    page = screen()
    expect(page.locator("#suggestion")).to_contain_text("Offensive › Targeted › An individual 87% sure")
    press(page, "Enter", "Enter")
    saved(page)
    assert on_screen(page) == second.post.text
    expect(page.locator("#suggestion")).to_be_hidden()
    assert list(Vote.objects.values_list("label", "suggestion")) == [(IND, IND)]


def test_changing_a_parent_clears_its_children(team, screen):
    team.queue(2)
    page = screen()
    first = read(page)
    press(page, "2", "1")
    answer(page, "OFF").click()
    expect(answer(page, "IND")).to_have_count(0)
    press(page, "1")
    answer(page, "UNT").click()
    second = on_screen(page)
    press(page, "2", "1", "Backspace", "Backspace", "1")
    saved(page)
    assert standing_votes() == {first: "OFF/UNT", second: "NOT"}


def test_undo_and_history_change_an_answer_also_after_a_reload(team, screen):
    team.queue(4)
    page, texts = screen(), []
    for _ in range(3):
        texts.append(on_screen(page))
        press(page, "1")
    fourth = on_screen(page)
    press(page, "z", "Control+z")
    assert on_screen(page) == texts[1]
    expect(page.locator("#revisit")).to_contain_text("You answered “Not offensive”")
    press(page, "2", "2")
    assert on_screen(page) == fourth
    press(page, "z", "Escape")
    assert on_screen(page) == fourth
    saved(page)
    page.reload()
    expect(page.locator("[data-do=history]")).to_be_enabled()
    press(page, "h")
    expect(page.locator("#history-dialog .badge")).to_have_text(
        ["Not offensive", "Offensive › Untargeted", "Not offensive"]
    )
    press(page, "3", "2", "1", "1")
    saved(page)
    assert standing_votes() == dict(zip(texts, [IND, "OFF/UNT", "NOT"], strict=True))
    assert Vote.objects.count() == 5
    expect(page.locator("#today")).to_have_text("Today: 3")


def test_skip_flag_and_help(team, screen):
    team.queue(3)
    page = screen()
    first = on_screen(page)
    press(page, "?")
    expect(page.locator("#help-dialog")).to_contain_text("This airline is a pile of garbage.")
    press(page, "1", "Escape", "s", "Escape", "f")
    page.keyboard.type("sarcasm? 1 or 2")
    press(page, "Enter")
    expect(page.locator("#flagged")).to_be_visible()
    press(page, "s", "2")
    second = on_screen(page)
    press(page, "s", "s")
    saved(page)
    skipped = Assignment.objects.filter(state="skipped").values_list("item__post__text", "skip_reason", "note")
    assert set(skipped) == {(first, "language", "sarcasm? 1 or 2"), (second, "", "")}
    assert not Vote.objects.exists()
    press(page, "z", "1")
    saved(page)
    assert standing_votes() == {second: "NOT"}


def test_a_held_key_or_a_double_click_labels_one_post(team, screen):
    team.queue(8)
    page = screen()
    for _ in range(6):
        page.keyboard.down("1")  # all but the first are repeats
    page.keyboard.up("1")
    read(page)
    answer(page, "NOT").dblclick()
    read(page)
    box = answer(page, "NOT").bounding_box()
    page.mouse.click(box["x"] + 20, box["y"] + 20)
    page.wait_for_timeout(400)  # a slow hand, which the system still counts as a double click
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    answer(page, "NOT").focus()
    for _ in range(4):
        page.keyboard.down("Enter")
    saved(page)
    assert Vote.objects.count() == 4


@pytest.mark.parametrize("characters", ["۱۲ظس", "௧௨ஔஓ", "&ézs"], ids=["persian", "tamil", "azerty"])
def test_keys_follow_their_position(team, screen, characters):
    team.queue(3)
    page = screen()
    keyboard = page.context.new_cdp_session(page)
    places = ["Digit1", "Digit2", "KeyW" if "z" in characters else "KeyZ", "KeyS"]
    one, two, undo, skip = ({"key": key, "code": code} for key, code in zip(characters, places, strict=True))
    first = on_screen(page)
    for key in (one, undo, two, one, two, skip, one):
        keyboard.send("Input.dispatchKeyEvent", {"type": "keyDown"} | key)
    saved(page)
    assert standing_votes() == {first: "OFF/TIN/GRP"}
    assert Assignment.objects.get(state="skipped").skip_reason == "distressing"


def test_a_phone_needs_only_taps(team, screen):
    team.queue([f"{'long' * 40} {n} https://example.org/{'x' * 80} " + "and more words " * 60 for n in range(3)])
    page = screen(viewport={"width": 320, "height": 600}, is_mobile=True, has_touch=True)
    first = on_screen(page)
    for code in ("OFF", "TIN", "GRP"):
        read(page)
        assert answer(page, code).bounding_box()["height"] >= 44
        answer(page, code).tap()
        assert page.evaluate("document.documentElement.scrollWidth") == 320
    saved(page)
    assert standing_votes() == {first: "OFF/TIN/GRP"}
    assert page.locator("#post").bounding_box()["y"] >= 0  # the next post is read from its start
