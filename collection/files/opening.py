"""From a path to bytes or text, unpacked on the way and within limits."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from compression import zstd
from functools import partial
from pathlib import Path
from typing import IO, Any

lazy from charset_normalizer import from_bytes

from tiebreak.errors import Refusal

GB = 10**9
LARGEST_FILE = 10 * GB
LARGEST_UNPACKED = 50 * GB
HIGHEST_RATIO = 500  # text packs about tenfold
ALWAYS_UNPACKED = 10**7  # whatever the ratio
LONGEST_LINE = 20_000_000  # a twarc page of 500 posts takes about 3 MB
CHUNK = 1 << 16
GZIP, ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
WINDOWS_PAGES = {
    "cp1256": "fa ar ur",
    "cp1251": "ru uk bg be sr mk",
    "cp1250": "pl cs sk hu ro hr sl sq bs",
    "cp1253": "el",
    "cp1254": "tr az",
    "cp1255": "he",
    "cp1257": "et lv lt",
    "cp1258": "vi",
    "cp874": "th",
    "cp932": "ja",
    "cp949": "ko",
    "gb18030": "zh",
}


def open_bytes(path: Path) -> io.BufferedReader:
    size = path.stat().st_size
    if size > LARGEST_FILE:
        raise Refusal(f"The file is larger than {LARGEST_FILE // GB} GB. Split it.")
    file = path.open("rb")
    if not file.peek().startswith((GZIP, ZSTD)):
        return file
    return io.BufferedReader(_Unpacked(file), CHUNK)


def check_unpacked(unpacked: int, packed: int) -> None:
    if unpacked > min(LARGEST_UNPACKED, packed * HIGHEST_RATIO + ALWAYS_UNPACKED):
        most = f"{LARGEST_UNPACKED // GB} GB or {HIGHEST_RATIO} times its size"
        raise Refusal(f"The file unpacks to more than the limit of {most}. If it is sound, save it unpacked.")


class _Unpacked(io.RawIOBase):
    def __init__(self, file: io.BufferedReader) -> None:
        self.file, self.unpacked = file, 0
        self.chunks = _gunzip(file) if file.peek().startswith(GZIP) else _unzstd(file)
        self.rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.rest = self.rest or memoryview(next(self.chunks, b""))
        count = min(len(buffer), len(self.rest))
        buffer[:count], self.rest = self.rest[:count], self.rest[count:]
        self.unpacked += count
        check_unpacked(self.unpacked, self.file.tell())  # of what is read so far, so that a refusal comes early
        return count

    def close(self) -> None:
        self.file.close()
        super().close()


def _gunzip(file: IO[bytes]) -> Iterator[bytes]:
    try:
        yield from iter(partial(gzip.GzipFile(fileobj=file).read, CHUNK), b"")
    except EOFError, gzip.BadGzipFile, zlib.error:
        raise Refusal("The gzip file is cut short or damaged. Fetch it again.") from None


def _unzstd(file: IO[bytes]) -> Iterator[bytes]:
    options: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}  # Reddit dumps need it
    try:
        yield from iter(partial(zstd.ZstdFile(file, options=options).read, CHUNK), b"")
    except EOFError, zstd.ZstdError:
        raise Refusal("The zstd file is cut short or damaged. Fetch it again.") from None


def encoding_of(path: Path, language: str = "") -> str:
    """Judged by the first stretch that is not ASCII. Latin code pages look alike, so the language picks among them."""
    with open_bytes(path) as file:
        chunks = iter(partial(file.read, CHUNK), b"")
        sample = next((chunk for chunk in chunks if not chunk.isascii() or b"\n\0" in chunk), b"")
    wide = sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0\n\0" in sample or b"\r\0\n" in sample
    # A few broken bytes do not make UTF-8 something else: they cost only their own rows.
    read = codecs.getincrementaldecoder("utf-8")("replace").decode(sample)
    if not wide and 2 * read.count("\ufffd") <= len(read) - len(read.encode("ascii", "ignore")):
        return "utf-8"
    candidates = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"] if wide else _windows_pages(sample, language)
    if len(sample) == CHUNK:  # it must not end inside a character
        sample = sample[: sample.rfind(b"\n") // 2 * 2 if wide else sample.rfind(b"\n")] or sample
    if match := from_bytes(sample, cp_isolation=candidates, threshold=100, preemptive_behaviour=False).best():
        return match.encoding
    raise Refusal("The file is not text in a known encoding. Save it as UTF-8, or give --encoding.")


def _windows_pages(sample: bytes, language: str) -> list[str]:
    own = [page for page, languages in WINDOWS_PAGES.items() if language.split("-")[0] in languages.split()]
    # Projects are English unless told otherwise. Accents lie among ASCII letters, while another script fills words.
    words = re.findall(rb"[A-Za-z\xc0-\xff]{2,}", sample)
    foreign = [min(word) >= 0xC0 for word in words if not word.isascii()]
    return own or (["cp1256", "cp1251"] if 2 * sum(foreign) > len(foreign) else ["cp1252"])


def open_text(path: Path, encoding: str, newline: str | None = "") -> IO[str]:
    """Bytes that do not fit the encoding become lone surrogates, by which their rows are found and rejected."""
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        return io.TextIOWrapper(open_bytes(path), codec, "surrogateescape", newline)
    except LookupError, ValueError:
        raise Refusal(f"“{encoding}” is not an encoding. Try utf-8, utf-16, cp1252 or cp1256.") from None


def read_lines(path: Path, encoding: str, newline: str | None = "") -> Iterator[str]:
    """Lines with their ends, which may be LF, CRLF or a bare CR. `newline=None` makes them all LF."""
    with open_text(path, encoding, newline) as file:
        for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE), ""), 1):
            if len(line) == LONGEST_LINE:
                raise Refusal(f"Line {number} is longer than the limit of {LONGEST_LINE:,} characters.")
            yield line
