from tests.support.screen import on_screen, press, saved, standing_votes


def test_one_key_for_not_and_three_for_an_insult(team, screen):
    team.queue(12)
    page, expected = screen(), {}
    for keys, label in [("1", "NOT"), ("211", "OFF/TIN/IND"), ("22", "OFF/UNT")] * 4:
        page.wait_for_selector("#post")
        expected[on_screen(page)] = label
        press(page, *keys)
    saved(page)
    assert len(expected) == 12
    assert standing_votes() == expected
    page.wait_for_selector("text=Nothing to label right now")
