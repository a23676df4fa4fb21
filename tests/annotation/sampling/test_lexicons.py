import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.core.management import CommandError
from openpyxl import Workbook

from collection.lexicons.reading import read_lexicon
from collection.lexicons.terms import active_terms, distinct_entries
from collection.models import Lexicon
from tests.support.team import Team, command
from tiebreak.errors import Refusal

HURTLEX = """id\tpos\tcategory\tstereotype\tlemma\tlevel
EN1\tn\tcds\tno\tfool\tconservative
EN2\tn\tan\tno\tFool\tinclusive
EN3\tn\tan\tno\tsilly goose\tinclusive
EN4\tn\tcds\tno\tnull\tconservative
"""


@pytest.fixture
def hurtlex_host(tmp_path, monkeypatch):
    (folder := tmp_path / "EN" / "1.2").mkdir(parents=True)
    (folder / "hurtlex_EN.tsv").write_text(HURTLEX)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("TIEBREAK_HURTLEX_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.txt", b"fool\nsilly goose\nNA\n"),
        ("list.txt", "# mild words\r\n\r\n fool \r\nsilly goose\r\nNA".encode("utf-16")),
        ("list.txt", b"fool, silly goose, NA\n"),
        ("list.csv", b'\xef\xbb\xbffool\r"silly goose"\rNA'),
        ("list.csv", b"Word\nfool\nsilly goose\nNA\n"),
        ("list.csv", b"ngram;weight\nfool;0,5\nsilly goose;1\nNA;1\n"),
        ("list.jsonl", b'{"term": "fool"}\n{"term": "silly goose"}\n{"term": "NA"}\n'),
    ],
)
def test_word_lists(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_lexicon(tmp_path / name) == [(term, "", False) for term in ("fool", "silly goose", "NA")]


@pytest.mark.parametrize("name", ["topics.csv", "topics.xlsx"])
def test_a_column_for_each_topic(tmp_path, name):
    rows, book = [["Wits", "Animals"], ["fool", "goose"], ["dunce", ""]], Workbook()
    (tmp_path / "topics.csv").write_text("\n".join(map(",".join, rows)))
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "topics.xlsx")
    assert [entry[:2] for entry in read_lexicon(tmp_path / name)] == [
        ("fool", "Wits"),
        ("goose", "Animals"),
        ("dunce", "Wits"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("fool\t-2\ngoose\t-1\ndunce\t-3\n", "which column"),
        ("fool\n" + "x" * 201, "Line 2"),
        ("Title,\nWits,Animals\nfool,goose\ndunce,\nclod,\n", "no topic"),
    ],
)
def test_unclear_files_are_refused(tmp_path, content, message):
    (tmp_path / "list.txt").write_text(content)
    with pytest.raises(Refusal, match=message):
        read_lexicon(tmp_path / "list.txt")


@pytest.mark.parametrize(
    ("file", "rows", "categories"),
    [
        ("hurtlex/hurtlex_EN.tsv", 8228, 17),
        ("hurtlex/hurtlex_FA.tsv", 3416, 17),
        ("harassment-lexicon/Harassment Lexicon.csv", 724, 6),
        ("davidson/refined_ngram_dict.csv", 178, 1),
        ("pars-off/Pars-OFF_KEY.txt", 1416, 1),
    ],
)
def test_published_lexicons(corpora, file, rows, categories):
    entries = read_lexicon(corpora / file)
    assert (len(entries), len({entry.category for entry in distinct_entries(entries)})) == (rows, categories)


def test_fetching_hurtlex_and_choosing_from_it(team, hurtlex_host):
    assert "CC BY-NC-SA" in command("lexicon", "add", "study", "hl", "hurtlex:en")["licence"]
    for options, terms in [
        ((), {"fool": ["cds", "an"], "silly goose": ["an"], "null": ["cds"]}),
        (("--off", "NULL", "--level", "conservative"), {"fool": ["cds"]}),
        (("--category", "an", "--level", "inclusive"), {"fool": ["an"], "silly goose": ["an"]}),
    ]:
        command("lexicon", "set", "study", "hl", *options)
        assert active_terms(Lexicon.objects.get()) == terms
    for words, message in [
        (("hl", "hurtlex:EN"), "already"),
        (("ta", "hurtlex:TA"), "no language TA"),
        (("up", "hurtlex:../x"), "not a language code"),
        (("other", "hurtlex:EN", "--category", "x"), "no category “x”"),
    ]:
        with pytest.raises(CommandError, match=message):
            command("lexicon", "add", "study", *words)
    assert [row["name"] for row in command("lexicon", "list", "study")["lexicons"]] == ["hl"]


def test_the_audit(work, hurtlex_host):
    team = Team()
    for text, label in [("a fool", "OFF/UNT"), ("fool, fool", "NOT"), ("you dunce", "OFF/TIN/IND"), ("fine", "NOT")]:
        team.label(label, label, text=text)
    team.add_posts([f"null {n}" for n in range(25)])
    client = team.client(team.manager)
    client.post("/p/study/lexicons/", {"language": "en"})
    work()
    page = client.get(Lexicon.objects.get().get_absolute_url())
    assert [post["text"] for post in page.context["missed"]] == ["you dunce"]

    audit = command("lexicon", "audit", "study", "hurtlex-en")
    assert [tuple(row.values()) for row in audit["terms"]] == [("null", 25, 0, 0), ("fool", 2, 2, 1)]
    assert [tuple(row.values()) for row in audit["categories"]] == [("cds", 27, 2, 1), ("an", 2, 2, 1)]
    assert (audit["matched"]["posts"], audit["pool"]["posts"], audit["flooding"]) == (27, 29, ["null"])
