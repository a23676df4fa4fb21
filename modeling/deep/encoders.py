"""Hugging Face encoders: the presets, finding one's files, and the text that it is given."""

import hashlib
import html
import os.path
import re
import threading
from concurrent.futures import Future, wait
from functools import cache
from pathlib import Path

import xxhash
lazy from huggingface_hub import constants, snapshot_download
lazy from huggingface_hub.utils.tqdm import disable_progress_bars

from tiebreak.errors import Refusal
from tiebreak.progress import Progress

PRESETS = {
    "parsbert": "HooshvareLab/bert-base-parsbert-uncased",
    "albert-persian": "m3hrdadfi/albert-fa-base-v2",
    "mbert": "google-bert/bert-base-multilingual-cased",
    "xlm-r": "FacebookAI/xlm-roberta-base",
    "roberta": "FacebookAI/roberta-base",
    "minilm": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "labse": "sentence-transformers/LaBSE",
}
NATIVE, NATIVE_SENTENCES = "native", "native-sentences"  # the presets that suit the project's language
FOR_ENGLISH = {NATIVE: "roberta", NATIVE_SENTENCES: "minilm"}
FOR_OTHER_LANGUAGES = {NATIVE: "xlm-r", NATIVE_SENTENCES: "labse"}
SMALL_FILES = ["config.json", "tokenizer*", "special_tokens_map.json", "added_tokens.json", "vocab.*", "merges.txt"]
SMALL_FILES += ["spiece.model", "spm.model", "sentencepiece.bpe.model", "bpe.codes"]
WEIGHTS = ("model*.safetensors*", "pytorch_model*.bin*")  # torch reads the second kind as tensors, never as code

# The model card repeats these, for those who use a model outside Tiebreak.
MASKS = ((r"(?<!\w)@\w+(?:\s+@\w+)*", "@user"), (r"https?://\S+|\bURL\b", "http"), (r"[\s\ud800-\udfff]+", " "))
LONGEST_TEXT = 10_000  # characters; far more than any encoder reads


def tidy(text: str) -> str:
    """Encoders learned from natural text, so only names and links go."""
    text = html.unescape(text[:LONGEST_TEXT])
    for pattern, replacement in MASKS:
        text = re.sub(pattern, replacement, text)
    return text.strip()


def full_name(encoder: str, language: str) -> str:
    encoder = (FOR_ENGLISH if language.partition("-")[0] == "en" else FOR_OTHER_LANGUAGES).get(encoder, encoder)
    return PRESETS.get(encoder, encoder)


@cache
def folder_of(name: str, revision: str = "") -> Path:
    """A folder as it is, or a model from the hub, which is downloaded once. No code is fetched."""
    if _is_folder(name):
        return Path(name).expanduser().resolve()
    disable_progress_bars()
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 3600)  # one of weeks overflows its HTTP client
    for weights in WEIGHTS:
        try:
            folder = Path(snapshot_download(name, revision=revision or None, allow_patterns=[*SMALL_FILES, weights]))
        except Exception as error:  # the client raises its own, its HTTP library's and the system's
            raise Refusal(
                f"The encoder “{name}” is no folder here, and could not be downloaded ({type(error).__name__}). Check "
                "the name and the connection, or download it elsewhere and give its folder as `encoder` in the recipe."
            ) from None
        if any(folder.glob(weights)):
            return folder
    raise Refusal(f"The encoder “{name}” has no weights for PyTorch.")


def fetch(name: str, progress: Progress) -> None:
    """Download in a thread, so that a cancel need not wait for a gigabyte."""
    done: Future[Path] = Future()

    def download() -> None:
        try:
            done.set_result(folder_of(name))
        except Exception as error:
            done.set_exception(error)

    threading.Thread(target=download, daemon=True).start()
    while wait([done], timeout=0.2).not_done:
        progress.check()
    done.result()


def revision_of(name: str) -> str:
    """The commit that the hub served, or a hash of a folder's files."""
    folder = folder_of(name)
    if not _is_folder(name):
        return folder.name
    files = sorted(file for pattern in (*SMALL_FILES, *WEIGHTS) for file in folder.glob(pattern) if file.is_file())
    return xxhash.xxh3_64_hexdigest(b"".join(_digest(file, file.stat().st_mtime_ns) for file in files))


@cache
def _digest(file: Path, _changed_at: int) -> bytes:
    with file.open("rb") as content:
        return hashlib.file_digest(content, xxhash.xxh3_64).digest()


def _is_folder(name: str) -> bool:
    return os.path.isdir(os.path.expanduser(name))  # noqa: PTH111, PTH112 (Path raises on an odd name)


def public_name(name: str) -> str:
    """For a model card, which should not tell where a folder lies on the server."""
    return Path(name).name if Path(name).is_absolute() or name[0] in "~." else name
