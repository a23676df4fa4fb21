import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.core.management import CommandError
from openpyxl import Workbook

from collection.lexicons.reading import read_lexicon
from collection.lexicons.terms import active_terms, distinct_entries, matcher_for
from collection.models import Lexicon
from tests.support.files import write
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
    ("name", "content", "entries"),
    [
        ("a.csv", "Wits,Animals\nfool,goose\ndunce\n", [("fool", "Wits"), ("goose", "Animals"), ("dunce", "Wits")]),
        ("a.csv", "term,category\nfool\ngoose,Animals\n", [("fool", ""), ("goose", "Animals")]),
        ("a.json", '{"Wits": ["fool"], "Animals": ["goose"]}', [("fool", "Wits"), ("goose", "Animals")]),
        ("a.json", '{"fool": 3, "goose": 0.5}', [("fool", ""), ("goose", "")]),
        ("a.txt", "fool\noh, please\nwell, well\n", [("fool", ""), ("oh, please", ""), ("well, well", "")]),
    ],
)
def test_typed_lexicons(tmp_path, name, content, entries):
    assert [entry[:2] for entry in read_lexicon(write(tmp_path, name, content))] == entries


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "fool\t-2\ngoose\t-1\ndunce\t-3\n", "which column"),
        ("a.csv", "fool,wits\ngoose,animals\ndunce,wits\n", "which column"),
        ("a.txt", "fool\n" + "x" * 201, "Line 2"),
        ("a.txt", "fool,goose,dunce\nclod,oaf\n", "several terms"),
        ("a.csv", "Title,\nWits,Animals\nfool,goose\ndunce,\nclod,\n", "no topic"),
        ("a.csv", "Title\n" * 9 + "Wits,Animals\nfool,goose\n", "no topic"),
        ("a.json", '{"fool": "wits", "goose": "animals"}', "keys"),
    ],
)
def test_unclear_files_are_refused(tmp_path, name, content, message):
    with pytest.raises(Refusal, match=message):
        read_lexicon(write(tmp_path, name, content))


def test_in_vietnamese_an_accent_makes_another_word(transactional_db, tmp_path):
    team = Team(language="vi")
    team.add_posts(["con CHÓ", "con cho\u0301 kia", "cho tôi", "má tôi", "ma"])
    assert (
        command("lexicon", "add", "study", "vi", write(tmp_path, "a.txt", "chó\nmá\nma\n"), "--off", "ma")["active"]
        == 2
    )
    assert command("lexicon", "audit", "study", "vi")["matched"]["posts"] == 3
    assert command("sample", "study", "--lexicon", "vi", "--size", 5)["queued"] == 3
    assert matcher_for(Lexicon.objects.get()).pieces("cho chó") == [("cho ", False), ("chó", True)]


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
    [offer] = re.findall(r'<input type="checkbox" name="off"[^>]*>', page.text)
    assert 'value="null"' in offer
    assert "checked" not in offer  # it might be an insult, and only a person can tell

    audit = command("lexicon", "audit", "study", "hurtlex-en")
    assert [tuple(row.values()) for row in audit["terms"]] == [("null", 25, 0, 0), ("fool", 2, 2, 1)]
    assert [tuple(row.values()) for row in audit["categories"]] == [("cds", 27, 2, 1), ("an", 2, 2, 1)]
    assert (audit["matched"]["posts"], audit["pool"]["posts"], audit["flooding"]) == (27, 29, ["null"])
