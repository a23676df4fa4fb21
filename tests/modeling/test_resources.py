import gzip
import io
import tarfile
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import fasttext
import numpy as np
import pytest
from django.core.management import CommandError

from modeling.learning.resource_files import read_thesaurus, read_vectors
from modeling.learning.vectors import word_keys
from modeling.models import Run
from modeling.runs import resources
from modeling.runs.predicting import predict
from tests.support.team import command
from tiebreak.errors import Refusal
from tiebreak.progress import Progress

GLOVE = "Silly 1 0.5\nsilly 9 9\nخوب -1 2e-1 \n".encode()
WORD2VEC = b"2 2\nsilly " + np.float32([1, 0.5]).tobytes() + "\nخوب ".encode() + np.float32([-1, 0.2]).tobytes()
SYNSETS = b"  1 A licence line.\n00000042 00 s 03 silly 0 daft(p) 0 not_wise 1 001 & 00000001 a 0000 | lacking sense\n"


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def vector(vectors, word):
    return vectors.table[vectors.keys == word_keys([word])[0]][0]


@pytest.mark.parametrize(
    "content",
    [
        GLOVE,
        b"3 2\n" + GLOVE,
        b"\xef\xbb\xbf3 2\r\n" + GLOVE.replace(b"\n", b"\r\n"),
        gzip.compress(GLOVE),
        zipped(a=GLOVE),
        WORD2VEC,
    ],
    ids=["glove", "vec", "windows", "gzip", "zip", "word2vec"],
)
def test_vector_formats_read_alike(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    vectors = read_vectors(tmp_path / "file", Progress())
    assert len(vectors.keys) == 2
    np.testing.assert_allclose([vector(vectors, "silly"), vector(vectors, "خوب")], [[1, 0.5], [-1, 0.2]], atol=1e-3)


def test_a_fasttext_model_gives_its_own_vectors(tmp_path):
    (tmp_path / "text").write_text("a silly goose met a calm swan\n" * 50)
    model = fasttext.train_unsupervised(str(tmp_path / "text"), dim=4, bucket=50, epoch=1, thread=1, verbose=0)
    model.save_model(str(tmp_path / "model.bin"))
    np.testing.assert_allclose(
        vector(read_vectors(tmp_path / "model.bin", Progress()), "goose"), model["goose"], atol=1e-3
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no vectors"),
        (b"id,text\n1,hello\n", "Line 1 is not"),
        (GLOVE + b"short 1\n", "Line 4 is not"),
        (b"a nan 1\n", "not ordinary numbers"),
        (WORD2VEC[:-2], "ends after 1 of its 2"),
        (gzip.compress(GLOVE)[:-9], "damaged"),
        (zipped(a=GLOVE, b=GLOVE), "Unpack the archive"),
    ],
    ids=range(7),
)
def test_bad_vector_files_are_refused(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(Refusal, match=message):
        read_vectors(tmp_path / "file", Progress())


def test_thesaurus_formats_read_alike(tmp_path):
    for part in ("noun", "verb", "adj", "adv"):
        (tmp_path / f"data.{part}").write_bytes(SYNSETS if part == "adj" else b"")
    with tarfile.open(tmp_path / "wn.tgz", "w:gz") as archive:
        archive.add(tmp_path / "data.adj", "dict/data.adj")
    (tmp_path / "list.txt").write_text("Silly, daft,not wise\r\nalone\r\n", "utf-16")
    for path in (tmp_path, tmp_path / "wn.tgz", tmp_path / "list.txt"):
        assert read_thesaurus(path) == {"daft": ["not wise", "silly"], "silly": ["daft", "not wise"]}


def test_fetching_by_name(db, tmp_path, monkeypatch):
    (tmp_path / "fa.gz").write_bytes(gzip.compress(b"3 2\n" + GLOVE))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(resources, "FASTTEXT_URL", f"http://127.0.0.1:{server.server_port}/{{}}.gz")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        command("resource", "fetch", "fasttext-fa")
        for name, message in (
            ("fasttext-fa", "registered already"),
            ("fasttext-xx", "status 404"),
            ("x", "Choose from"),
        ):
            with pytest.raises(CommandError, match=message):
                command("resource", "fetch", name)
        server.shutdown()
    assert command("resource", "list")["resources"] == [
        {"name": "fasttext-fa", "kind": "vectors", "language": "fa", "words": 2}
    ]


def test_a_run_uses_registered_vectors_or_names_the_stand_in(labelled, tmp_path):
    (tmp_path / "own.yaml").write_text("paper: A paper\nmodels: {mean: {learner: svm, features: [vectors]}}")
    (tmp_path / "tiny.vec").write_text("lovely 1 0\nsunny 1 0\nsilly 0 1\ndarn 0 1\nunseen 0 1\n")

    def train(*options):
        return command("train", labelled.slug, "--recipe", tmp_path / "own.yaml", "--target", "binary", *options)

    digest = command("resource", "add", "vectors", "tiny", tmp_path / "tiny.vec")["digest"]
    reply = train("--vectors", "none")
    assert (reply["replication"], reply["resources"]) == (False, {})
    assert "stood in" in reply["caveats"][0]
    reply = train()
    assert (reply["replication"], reply["resources"]) == (True, {"tiny": digest})
    run = Run.objects.get(pk=reply["run"])
    assert [each.label for each in predict(run, ["sunny", "unseen"])] == ["NOT", "OFF"]
    run.vectors.file.storage.delete(run.vectors.file.name)
    with pytest.raises(CommandError, match="missing from storage"):
        train()
