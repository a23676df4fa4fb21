"""What all pages share: asking before something is destroyed, and one frame, in the dark and on a phone too."""

import re

from axe_playwright_python.sync_playwright import Axe
from django.conf import settings
from django.contrib.auth.models import User
from playwright.sync_api import expect

PHONE = {"width": 360, "height": 700}
# The first three follow a preview or a typed name; the scheme's only edits a draft; the admin's is the question itself.
NEED_NO_DIALOG = {"archive.html", "takedowns.html", "withdraw.html", "scheme.html", "delete_confirmation.html"}


def test_no_button_destroys_without_asking():
    destroys = re.compile(r'<button[^>]*(class="danger"|>(Remove|Delete|Revoke|Discard|Close as))')
    files = {file.name for file in (settings.ASSETS / "templates").rglob("*.html") if destroys.search(file.read_text())}
    assert files == NEED_NO_DIALOG | {"_confirm.html"}


def test_a_release_and_a_detection_go_only_once_confirmed(team, visit):
    project = team.project
    project.releases.create(snapshot=project.snapshots.create(record={}, counts={"gold": 0}), state="removed")
    detection = project.detections.create(method="adaptive", minutes=2, size=100, round=team.round)
    page = visit(team.manager, "/")
    for path, verb, rows in [
        ("/p/study/releases/", "Delete", project.releases),
        (detection.get_absolute_url(), "Remove", project.detections),
    ]:
        page.goto(path)
        dialog = page.get_by_role("dialog")
        for key in ("Escape", "Enter"):  # Cancel has the focus
            page.get_by_role("button", name=verb).click()
            expect(dialog).to_contain_text("for good")
            page.keyboard.press(key)
            expect(dialog).to_be_hidden()
        assert rows.exists()
        page.get_by_role("button", name=verb).click()
        with page.expect_navigation():
            dialog.get_by_role("button", name=verb).click()
        assert not rows.exists()


def test_the_api_page_and_the_admin_panel_are_accessible_in_light_and_dark(team, visit):
    page = visit(User.objects.create_superuser("admin"), "/api/", viewport=PHONE)

    def check():
        for scheme, background, rules in [
            ("light", "rgb(246, 246, 243)", {}),
            ("dark", "rgb(20, 24, 26)", {"runOnly": ["color-contrast"]}),
        ]:
            page.emulate_media(color_scheme=scheme)
            page.evaluate("new Promise(requestAnimationFrame)")
            expect(page.locator("body")).to_have_css("background-color", background)
            found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False} | rules).response
            assert [violation["id"] for violation in found["violations"]] == []

    page.get_by_text("Create a project, which").click()
    page.locator(".try-out__btn").wait_for()
    # The later routes are built like the first, and would take axe seconds.
    page.locator(".opblock").evaluate_all("routes => routes.slice(5).forEach(route => route.remove())")
    check()
    page.goto(f"/admin/auth/user/{team.manager.pk}/change/")
    check()


def test_a_phone_shows_a_whole_post_and_never_scrolls_sideways(team, visit):
    [post] = team.add_posts(["یک جملهٔ بلند و آرام " * 9])
    team.project.posts.update(key="at://did:plc:" + "x" * 60)
    page = visit(team.manager, "/p/study/pool/", viewport=PHONE)
    box = page.get_by_text(post.text.strip()).bounding_box()
    assert box["x"] + box["width"] <= PHONE["width"]
    page.goto("/p/study/scheme/")
    page.get_by_label("Title").first.wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
