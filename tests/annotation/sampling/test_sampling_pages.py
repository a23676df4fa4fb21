import pytest
from playwright.sync_api import expect

from annotation.models import Item
from annotation.sampling.drawing import draw
from collection import search
from collection.lexicons.terms import Entry, create_lexicon
from collection.models import SearchSegment
from collection.sampling.plan import Plan
from collection.takedown import take_down
from tests.support.team import Team


def test_from_upload_to_queued_sample(team, visit, work, tmp_path):
    texts = [f"{'<b>A fool</b>' if n % 8 == 0 else 'A plain post'} {n}" for n in range(80)]
    (tmp_path / "posts.csv").write_text("id,text\n" + "\n".join(f"{n},{text}" for n, text in enumerate(texts)))
    (tmp_path / "mild.txt").write_text("fool\nplain\n")

    def run(button):
        page.get_by_role("button", name=button, exact=True).click()
        expect(page.get_by_text("Waiting for a worker")).to_be_visible()
        work()
        expect(page.get_by_role("progressbar")).to_have_count(0)

    page = visit(team.manager, "/p/study/import/")
    page.get_by_label("File of posts").set_input_files(tmp_path / "posts.csv")
    page.get_by_role("button", name="Preview").click()
    run("Import")

    page.get_by_role("link", name="Lexicons").click()
    page.get_by_label("File").set_input_files(tmp_path / "mild.txt")
    run("Upload")
    expect(page.get_by_text("80 of 80", exact=True)).to_be_visible()
    page.get_by_role("checkbox", name="plain").check()
    run("Switch off the ticked terms")
    expect(page.get_by_text("10 of 80", exact=True)).to_be_visible()

    page.get_by_role("link", name="Draw by it").click()
    page.get_by_role("button", name="Draw and queue").click()
    expect(page.get_by_role("alert")).to_contain_text("Say what to draw")
    page.get_by_label("Random posts").fill("8")
    page.get_by_label("Matching posts").fill("4")
    page.get_by_label("Seed").fill("7")
    run("Draw and queue")
    expect(page.get_by_role("row", name="Sample").last).to_contain_text("8 at random")
    assert sorted(Item.objects.values_list("arm", flat=True)) == ["lexicon"] * 4 + ["random"] * 8

    page.get_by_role("cell").get_by_role("link").click()
    expect(page.locator(".post-text")).to_have_count(12)
    page.get_by_label("Sample").select_option("")
    page.get_by_role("button", name="Search").click()
    page.get_by_role("link", name="Older posts").click()
    expect(page.locator(".post-text")).to_have_text(texts[::-1])
    page.get_by_role("searchbox").fill("FOOL 16")
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text(["fool", "16"])


def test_queueing_a_large_pool_asks_first(team, work, monkeypatch):
    monkeypatch.setattr("annotation.pages.samples.MOST_UNASKED", 2)
    team.add_posts(3)
    for answer, queued in [("", 0), ("confirmed", 3)]:
        reply = team.client(team.manager).post("/p/study/samples/", {"all": answer})
        work()
        assert (b"queues up to 3 posts" in reply.content, Item.objects.count()) == (not queued, queued)


def browse(client, **query):
    """Every text that the pool lists, following it from page to page."""
    context = client.get("/p/study/pool/", query).context
    texts = [post.text for post, _ in context["rows"]]
    return texts + (browse(client, **query | {"before": context["before"]}) if context["before"] else [])


def test_a_persian_reply_reads_from_the_right_despite_its_handle(team):
    team.add_posts(["@USER صبح بخیر!", "Good morning, سارا"])
    page = team.client(team.researcher).get(f"/p/{team.slug}/pool/").text
    assert 'dir="rtl">@USER' in page
    assert 'dir="ltr">Good' in page


def test_the_pools_filters(team):
    team.label("OFF/UNT", "OFF/UNT", text="a silly goose")
    team.label("OFF/UNT", "NOT", text="goose, silly")
    team.add_posts(["يك غاز"])
    sample = draw(team.project, Plan(all=True))
    [last] = team.add_posts(["gooseberry"])
    Team("other").add_posts(["goose"])
    client = team.client(team.researcher)
    for query, texts in [
        ({"q": "Silly GOOSE"}, ["goose, silly", "a silly goose"]),
        ({"q": '"silly goose"'}, ["a silly goose"]),
        ({"q": "یک"}, ["يك غاز"]),
        ({"q": last.key}, ["gooseberry"]),
        ({"q": "'%_\""}, []),
        ({"q": "\0"}, []),
        ({"source": last.origin_id}, ["gooseberry"]),
        ({"sample": sample.pk}, ["يك غاز"]),
        ({"state": "unqueued"}, ["gooseberry"]),
        ({"state": "gold:OFF"}, ["a silly goose"]),
        ({"state": "tie-break", "q": "goose"}, ["goose, silly"]),
    ]:
        assert browse(client, **query) == texts, query


@pytest.mark.parametrize("patience", [0, 9])
def test_the_index_finds_what_reading_finds_and_forgets_a_takedown(team, monkeypatch, patience):
    monkeypatch.setattr(search, "PATIENCE_S", patience)
    texts = [f"post {n} of kind k{n % 701}" for n in range(search.SEGMENT + 1200)]
    posts, client = team.add_posts(texts), team.client(team.researcher)
    assert search.extend_index(team.project) == search.SEGMENT
    for word in ("k5", "63", "64", "4095", "4096", "absent"):
        assert browse(client, q=word) == [text for text in reversed(texts) if word in text.split()]

    older = search.search(team.project, team.project.posts.all(), ["k5"], 50, posts[search.SEGMENT].pk)
    assert len(older.ids) == (6 if patience else 1)  # out of time, it stops after one block

    take_down([posts[64].pk])
    after_takedown = bytes(SearchSegment.objects.get().bits)
    SearchSegment.objects.all().delete()
    search.extend_index(team.project)
    assert bytes(SearchSegment.objects.get().bits) == after_takedown
    assert browse(client, q="64") == []
    assert f"{len(texts) - 1:,} posts" in client.get("/p/study/pool/").text


def test_only_managers_change_anything_and_annotators_see_nothing(team):
    lexicon = create_lexicon(team.project, "mild", [Entry("fool")]).get_absolute_url()
    annotator, researcher = team.client(team.annotators[0]), team.client(team.researcher)
    for url in ("/p/study/pool/", "/p/study/samples/", "/p/study/lexicons/", lexicon):
        assert (annotator.get(url).status_code, researcher.get(url).status_code) == (403, 200)
    for url in ("/p/study/samples/", "/p/study/lexicons/", f"{lexicon}change/"):
        assert researcher.post(url, {"all": "", "remove": "", "language": "en"}).status_code == 403
    other = Team("other")
    assert other.client(other.manager).get(lexicon.replace("study", "other")).status_code == 404
