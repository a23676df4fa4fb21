"""Reading word vectors (fastText, GloVe, word2vec) and thesauri (WordNet, or lists of synonyms)."""

import io
import re
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
from charset_normalizer import from_bytes

from collection.files.opening import check_unpacked, open_bytes
from collection.text.normalise import normalise
from modeling.learning.ngrams import Array
from modeling.learning.vectors import Vectors
from tiebreak.errors import Refusal, needs_extra
from tiebreak.progress import Progress

MOST_WORDS = 500_000  # files list common words first; the rest would cost gigabytes and seldom occur
LONGEST_LINE = 100_000
LARGEST_THESAURUS = 100_000_000  # bytes
FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
WORDNET_PARTS = ("data.noun", "data.verb", "data.adj", "data.adv")
UNREADABLE = (EOFError, zipfile.BadZipFile, tarfile.TarError)


def read_vectors(path: Path, progress: Progress, member: str = "") -> Vectors:
    """`member` names the file to take from a zip archive that holds several."""
    words, rows = [], []
    progress.step("Reading vectors")
    try:
        with _opened(path, member) as file:
            for word, row in islice(_entries(path, file), MOST_WORDS):
                words.append(normalise(word))
                rows.append(row.astype(np.float16))
                progress.advance()
    except UNREADABLE:
        raise Refusal("The archive is damaged or incomplete.") from None
    if not rows or not np.isfinite(table := np.array(rows)).all():
        raise Refusal("The file holds no vectors, or values that are not ordinary numbers.")
    return Vectors.of(words, table)


@contextmanager
def _opened(path: Path, member: str) -> Iterator[Any]:
    with ExitStack() as stack:
        file: Any = stack.enter_context(path.open("rb"))
        if file.peek(4).startswith(b"PK\x03\x04"):
            archive = stack.enter_context(zipfile.ZipFile(file))
            names = [name for name in archive.namelist() if name == member or not member]
            if len(names) != 1:
                raise Refusal("Unpack the archive, and register the one file of vectors that you want.")
            check_unpacked(archive.getinfo(names[0]).file_size, path.stat().st_size)
            file = stack.enter_context(archive.open(names[0]))
        else:
            file = stack.enter_context(open_bytes(path))
        yield io.BufferedReader(file, 1 << 16)


def _entries(path: Path, file: io.BufferedReader) -> Iterator[tuple[str, Array]]:
    if file.peek(4).startswith(FASTTEXT_MAGIC):
        return _fasttext_entries(path)
    first = file.readline(LONGEST_LINE).removeprefix(b"\xef\xbb\xbf")
    lines = iter(lambda: file.readline(LONGEST_LINE), b"")
    if not (header := re.fullmatch(rb"(\d+) (\d+)\s*", first)):  # GloVe
        return _text_entries(chain([first], lines), len(first.split()) - 1, 1)
    count, size = int(header[1]), int(header[2])
    if re.fullmatch(rb"[-+.\deE\s]*", file.peek(1000).partition(b" ")[2][: 2 * size - 1]):
        return _text_entries(lines, size, 2)
    return _word2vec_entries(file, count, size)


def _text_entries(lines: Iterable[bytes], size: int, start: int) -> Iterator[tuple[str, Array]]:
    for number, line in enumerate(lines, start):
        if line.strip():
            word, *values = line.rstrip().rsplit(b" ", max(size, 1))
            try:
                yield word.decode(errors="replace"), np.array(values, np.float32).reshape(max(size, 1))
            except ValueError:
                raise Refusal(
                    f"Line {number:,} is not a word and its numbers. Use a fastText, GloVe or word2vec file."
                ) from None


def _word2vec_entries(file: IO[bytes], count: int, size: int) -> Iterator[tuple[str, Array]]:
    for number in range(count):
        word = b"".join(islice(iter(lambda: file.read(1), b" "), 1000))
        if len(values := file.read(4 * min(size, LONGEST_LINE))) < 4 * size:
            raise Refusal(f"The file ends after {number:,} of its {count:,} words.")
        yield word.decode(errors="replace").strip(), np.frombuffer(values, "<f4")


def _fasttext_entries(path: Path) -> Iterator[tuple[str, Array]]:
    try:
        import fasttext

        model = fasttext.load_model(str(path))
    except ImportError:
        raise Refusal(needs_extra("Unlike its .vec file, a fastText .bin file", "fasttext")) from None
    except ValueError:
        raise Refusal("fastText cannot read the file. If it is packed, unpack it first.") from None
    return ((word, model.get_word_vector(word)) for word in model.get_words(on_unicode_error="replace"))


def read_thesaurus(path: Path) -> dict[str, list[str]]:
    """WordNet's folder or tar archive, or a text file in which each line lists words that mean the same."""
    synonyms: dict[str, set[str]] = defaultdict(set)
    try:
        for words in _synonym_sets(path):
            alike = {normalise(word) for word in words} - {""}
            for word in alike:
                if len(alike) > 1 and " " not in word:
                    synonyms[word] |= alike - {word}
    except UNREADABLE:
        raise Refusal("The archive is damaged or incomplete.") from None
    if not synonyms:
        raise Refusal("Found no synonyms. Use WordNet, or lines of words that are separated by commas or tabs.")
    return {word: sorted(others) for word, others in sorted(synonyms.items())}


def _synonym_sets(path: Path) -> Iterator[list[str]]:
    if path.is_dir():
        for part in WORDNET_PARTS:
            yield from _synsets((path / part).read_bytes())
    elif tarfile.is_tarfile(path):
        with tarfile.open(path) as archive:
            for entry in archive:
                check_unpacked(entry.offset_data + entry.size, path.stat().st_size)
                if Path(entry.name).name in WORDNET_PARTS and (file := archive.extractfile(entry)):
                    yield from _synsets(file.read(LARGEST_THESAURUS))
    elif path.stat().st_size > LARGEST_THESAURUS:
        raise Refusal(f"A thesaurus is at most {LARGEST_THESAURUS // 10**6} MB.")
    else:
        for line in str(from_bytes(path.read_bytes()).best() or "").splitlines():
            yield [word.strip(' "') for word in re.split("[,\t;،]", line)[:100]]


def _synsets(content: bytes) -> Iterator[list[str]]:
    """A line is: offset, file, type, the number of words in hexadecimal, then each word with its sense number."""
    for count, rest in re.findall(r"^\d{8} \d\d \w ([\da-f]{2}) ([^|]*)", content.decode("latin-1"), re.MULTILINE):
        yield [re.sub(r"\(\w+\)$", "", word).replace("_", " ") for word in rest.split()[: 2 * int(count, 16) : 2]]
