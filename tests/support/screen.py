"""Driving the labelling screen in Chromium."""

import pytest
from playwright.sync_api import expect

from annotation.models import Vote


def start_labelling(page):
    """From the content warning to the screen."""
    page.click("#start")
    saved(page)
    return page


def saved(page):
    expect(page.locator("#saved")).to_have_attribute("data-state", "saved")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def on_screen(page):
    return page.locator("#post").inner_text()


def standing_votes():
    return dict(Vote.objects.filter(standing=True).values_list("item__post__text", "label"))


@pytest.fixture
def screen(team, visit):
    """`screen()` opens the first annotator's screen, past the content warning."""

    def open_screen(user=None, warned=False, **options):
        page = visit(user or team.annotators[0], f"/p/{team.slug}/label/", **options)
        if not warned:
            page.click("#start")
        saved(page)
        return page

    return open_screen
