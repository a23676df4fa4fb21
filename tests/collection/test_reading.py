import csv
import gzip
import io
import json
from compression import zstd
from datetime import UTC, datetime

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collection.files import documents, opening
from collection.files.posts import read_posts
from collection.files.rows import Reading, Rejected
from collection.records import LONGEST_TEXT
from tests.support.files import write
from tiebreak.errors import Refusal

POSTS = [
    ("007", "Café au lait, s’il vous plaît"),
    ("1486841639305887746", '"So" she said; "what a day"'),
    ("3", "first line\nsecond line"),
    ("4", "NULL"),
    ("5", "NA"),
]
OBJECTS = [{"id": key, "text": text} for key, text in POSTS]


def table(rows=POSTS, header=("id", "text"), **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return out.getvalue()


def workbook(**sheets):
    book, out = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def parquet():
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(OBJECTS), out := io.BytesIO())
    return out.getvalue()


@pytest.fixture
def read(tmp_path):
    def read_file(content, name="posts.csv", **reading):
        posts = read_posts(write(tmp_path, name, content), reading=Reading(**reading))
        return [post if isinstance(post, Rejected) else (post.id, post.text) for post in posts]

    return read_file


FORMS = {
    "clean.csv": table(),
    "bom.csv": table().encode("utf-8-sig"),
    "utf-16.csv": table().encode("utf-16"),
    "utf-16-without-bom.csv": table().encode("utf-16-le"),
    "excel-unicode.txt": table(delimiter="\t").replace("\n", "\r\n").encode("utf-16"),
    "windows.csv": table().encode("cp1252"),
    "crlf.csv": table().replace("\n", "\r\n"),
    "cr.csv": table().replace("\n", "\r"),
    "semicolons.csv": "sep=;\n" + table(delimiter=";"),
    "tabs.csv": table(delimiter="\t"),
    "all-quoted.tsv": table(delimiter="\t", quoting=csv.QUOTE_ALL),
    "trailing-tab.tsv": table(delimiter="\t", lineterminator="\r\n").replace("\r\n", "\t\n"),
    "blank-rows.csv": "\n" + table(lineterminator="\r\n").replace("\r\n", "\n\n,\n"),
    "title.csv": "Posts of March,\nExported:,today\n\n" + table(),
    "title-like-a-name.csv": "Comment\n" + table(),
    "title-with-a-name.csv": "Posts, text, March\n" + table(),
    "typed.txt": table(header=("Tweet id", " text")),
    "pipes.txt": table(delimiter="|"),
    "usual-names.csv": table(header=("Tweet ID", " COMMENT")),
    "packed.csv.gz": gzip.compress(table().encode()),
    "two-frames.zst": b"".join(zstd.compress(json.dumps(row).encode() + b"\n") for row in OBJECTS),
    "lines.jsonl": OBJECTS,
    "lines.json": OBJECTS,
    "list.json": json.dumps(OBJECTS, indent=1),
    "wrapped.json": json.dumps({"tags": ["a"], "posts": OBJECTS}),
    "keyed.json": json.dumps({key: {"text": text} for key, text in POSTS}),
    "texts.json": json.dumps(dict(POSTS)),
    "pandas.json": json.dumps({name: dict(enumerate(row[name] for row in OBJECTS)) for name in ("id", "text")}),
    "book.xlsx": workbook(Notes=[["About"]], Posts=[["A title"], [], ["id", "text"], *POSTS]),
    "columns.parquet": parquet(),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_posts(read, name):
    assert read(FORMS[name], name) == POSTS


@pytest.mark.parametrize("name", ["list.json", "wrapped.json", "keyed.json"])
def test_long_json_is_streamed(read, monkeypatch, name):
    monkeypatch.setattr(documents, "HEAD", 60)
    assert read(FORMS[name], name) == POSTS
    with pytest.raises(Refusal, match="not valid JSON"):
        read(FORMS[name][:-9], name)


def test_no_list_of_a_document_is_passed_over(read, monkeypatch):
    parts = json.dumps({"train": OBJECTS[:3], "test": OBJECTS[3:]})
    assert read(parts, "parts.json") == POSTS
    monkeypatch.setattr(documents, "HEAD", 60)
    with pytest.raises(Refusal, match="several long lists"):
        read(parts, "parts.json")


@pytest.mark.parametrize(
    ("text", "encoding", "language"),
    [
        ("@user امروز هوا خوب است", "cp1256", "en"),
        ("Какой хороший день", "cp1251", "en"),
        ("¿Mañana también?", "cp1252", "en"),
        ("informação e ações Größe", "cp1252", "en"),
        ("Dağ ışığı", "cp1254", "tr"),
    ],
)
def test_windows_encodings(read, text, encoding, language):
    assert read(f"id,text\n1,{text}\n".encode(encoding), language=language) == [("1", text)]


def test_the_encoding_is_judged_past_a_long_ascii_start(read):
    rows = [(n, "plain " * 20) for n in range(2000)]
    assert read(table([*rows, POSTS[0]]).encode("cp1252"))[-1] == POSTS[0]


def test_a_broken_byte_costs_only_its_row(read):
    posts = read(table().encode() + b"6,half \xf0\x9f\n" + "7,سلام دوستان\n".encode())
    assert posts[:5] + posts[6:] == [*POSTS, ("7", "سلام دوستان")]
    assert posts[5].line == 8


@pytest.mark.parametrize(
    "texts",
    [
        ['"never closed', "b", "c"],
        ['"opens here', "between", 'and closes here"'],
        ['"a" and "b"', "c"],
        ['"a whole quote"', "b", "c"],
        ['"a whole quote"', 'he said "hi"'],
        ['"well, yes"', "no, sir", "c"],
    ],
)
@pytest.mark.parametrize("after", ["", "\tNOT"])
def test_raw_tsv_comes_out_whole(read, texts, after):
    raw = f"id\ttext{after}\n" + "".join(f"{n}\t{text}{after}\n" for n, text in enumerate(texts))
    assert [text for _, text in read(raw, "raw.tsv")] == texts


def test_an_ambiguous_tsv_names_the_option(read):
    mixed = 'id\ttext\n1\t"he said ""hi"""\n2\t"never closed\n3\tc\n'
    with pytest.raises(Refusal, match=r"Line 2 uses CSV quoting, but line 3 .* --quoting"):
        read(mixed)
    assert len(read(mixed, quoting="none")) == 3


TEXTS = st.lists(st.text("ab \"',;|\t\né\\", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=6)


@given(texts=TEXTS, delimiter=st.sampled_from(",;\t"))
def test_whatever_csv_writes_is_read_back(tmp_path_factory, texts, delimiter):
    rows = [(n, text, "x") for n, text in enumerate(texts)]
    path = write(tmp_path_factory.getbasetemp(), "any.csv", table(rows, ("id", "text", "note"), delimiter=delimiter))
    assert [post.text for post in read_posts(path)] == texts


def test_one_post_a_line(read):
    posts = read('text, me\n\n"a, b\nsame\nsame\n', "posts.txt")
    assert [text for _, text in posts] == ["text, me", '"a, b', "same", "same"]
    assert len(dict(posts)) == 4


@pytest.mark.parametrize("title", ["", "My posts\n\n"])
def test_one_column_keeps_its_commas(read, title):
    assert [text for _, text in read(title + "text\nwell, yes\nno, sir\n")] == ["well, yes", "no, sir"]


@pytest.mark.parametrize("post", ["like, comment, share", "message\tfor you", "post,please"])
@pytest.mark.parametrize("place", [0, 1])
def test_a_post_with_a_column_name_is_no_header(read, post, place):
    texts = ["good day", "fine", "well done"]
    texts.insert(place, post)
    assert [text for _, text in read("\n".join(texts), "posts.txt")] == texts


def test_a_text_file_may_have_a_header_or_columns(read):
    assert [text for _, text in read("Text\nwell, yes\n", "posts.txt")] == ["well, yes"]
    assert [text for _, text in read("Text\nwell, yes\n", "posts.txt", no_header=True)] == ["Text", "well, yes"]
    with pytest.raises(Refusal, match="Give --text-column"):
        read("1\tgood day\tNOT\n2\tfine\tNOT\n", "posts.txt")


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("well, yes\nno, sir\n", "1"),
        ("well, yes;NOT\nno, sir;OFF\n", "1"),
        ('1, "well, yes"\n2, "no, sir"\n', "2"),
        (workbook(A=[[None, "well, yes", "NOT"], [None, "no, sir", "OFF"]]), "2"),
    ],
    ids=["alone", "semicolons", "typed", "workbook"],
)
def test_columns_by_number(tmp_path, content, column):
    posts = read_posts(write(tmp_path, "a.csv", content), column, reading=Reading(no_header=True))
    assert [post.text for post in posts] == ["well, yes", "no, sir"]


def test_joined_files_bring_no_header_as_a_post(read):
    posts = read("id,text\n1,a\n".encode("utf-8-sig") + "id,text\n2,b\n".encode("utf-8-sig"))
    assert posts == [("1", "a"), (3, "It repeats the header."), ("2", "b")]


def test_bad_rows_are_named_by_line(read):
    rows = [
        "1,,x",
        "2,a,b,c",
        "id,text,note",
        '3,"a"b,x',
        f"4,{'a' * (LONGEST_TEXT + 1)},x",
        "5,cut in",
        "two,x",
        "6,ok",
    ]
    posts = read("id,text,note\n" + "\n".join(rows))
    assert [post.line for post in posts[:-1]] == [2, 3, 4, 5, 6, 7, 8]
    assert posts[-1] == ("6", "ok")
    lines = read(
        '{"id":123456789012345678901234,"text":"a","score":NaN}\n{"id":\n\n[1]\n{"text":"\\ud83d"}\n', "a.jsonl"
    )
    assert lines[0] == ("123456789012345678901234", "a")
    assert [post.line for post in lines[1:]] == [2, 4, 5]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", "id,text\n1.23E+18,a\n", r"line 2: The id 1.23E\+18 in column “id” has been rounded"),
        ("a.jsonl", '{"id": 1.23e18, "text": "a"}', "rounded"),
        ("a.xlsx", workbook(A=[["id", "text"], [1486841639305887746, "a"]]), "row 2.*rounded"),
        ("a.csv", table([(f"14868416393058{n}0000", "a") for n in (1, 2, 3)]), "rounded"),
        ("a.xlsx", workbook(A=[["text"], ["a"]], B=[["text"], ["b"]]), "A, B. Choose with --sheet"),
        ("a.csv", 'id,text\n1,"open\n2,b\n', "Line 2 opens a quotation mark"),
        ("a.csv", "id,words\n1,a\n", "Give --text-column.*1 “id”, 2 “words”"),
        ("a.csv", "no,words\n1,a\0\n2,b\n", "Give --text-column"),
        ("a.csv", "id,text\n", "holds no posts"),
        ("a.csv.gz", gzip.compress(table().encode())[:-12], "cut short"),
        ("a.csv.zst", zstd.compress(table().encode())[:-4], "cut short"),
        ("a.parquet", parquet()[:-9], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("a.") else "",
)
def test_refusals_name_the_cause(read, name, content, words):
    with pytest.raises(Refusal, match=words):
        read(content, name)


def test_limits(read, monkeypatch):
    with pytest.raises(Refusal, match="Line 1 is longer than the limit"):
        read(b"a" * (opening.LONGEST_LINE + 1), "a.txt")
    monkeypatch.setattr(opening, "LARGEST_UNPACKED", 1000)
    with pytest.raises(Refusal, match="unpacks to more"):
        read(gzip.compress(b"a\n" * 1000))
    monkeypatch.setattr(opening, "LARGEST_FILE", 10)
    with pytest.raises(Refusal, match="larger than"):
        read(table())


def test_a_stray_cell_does_not_take_all_memory(read):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD5000"] = "text", "stray"
    book.save(out := io.BytesIO())
    with pytest.raises(Refusal, match="reaches cell XFD5000"):
        read(out.getvalue(), "a.xlsx")


def test_ids_that_pandas_made_floats(read):
    assert read("id,text\n12.0,a\n13.0,b\n") == [("12", "a"), ("13", "b")]
    assert read("id,text\n1.0,a\n1.1,b\n") == [("1.0", "a"), ("1.1", "b")]


@pytest.mark.parametrize("date", ["2024-03-15", "15/03/2024", "03/15/2024", "15.03.2024", "15 Mar 2024", "1710460800"])
def test_other_columns(tmp_path, date):
    [post] = read_posts(write(tmp_path, "a.csv", f"text,date,lang,user_id,username,topic\na,{date},fa-IR,7,sam,news\n"))
    assert (post.posted_at, post.language, post.author) == (datetime(2024, 3, 15, tzinfo=UTC), "fa", "7")
    assert post.metadata == {"topic": "news"}


def test_a_date_that_reads_two_ways_is_not_guessed(tmp_path):
    [post] = read_posts(write(tmp_path, "a.csv", "text,date\na,01/02/2024\n"))
    assert (post.posted_at, post.metadata) == (None, {"date": "01/02/2024"})
