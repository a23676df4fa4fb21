"""HurtLex is fetched on request, since its licence does not let it ship with Tiebreak."""

import io
import os
import re

lazy import requests

from collection.lexicons.reading import read_lexicon
from collection.lexicons.terms import Entry
from tiebreak.errors import Refusal
from tiebreak.files import on_disk

PREFIX = "hurtlex:"
HOME = "https://raw.githubusercontent.com/valeriobasile/hurtlex/master/lexica"
LICENCE = (
    "HurtLex 1.2, by Bassignana, Basile and Patti (CLiC-it 2018), is licensed CC BY-NC-SA 4.0: "
    "give credit, use it non-commercially, and share what you derive from it alike."
)
CATEGORIES = {
    "an": "animals",
    "asf": "female genitalia",
    "asm": "male genitalia",
    "cds": "derogatory words",
    "ddf": "physical disabilities",
    "ddp": "cognitive disabilities",
    "dmc": "moral and behavioural defects",
    "is": "social and economic disadvantage",
    "om": "homosexuality",
    "or": "plants",
    "pa": "professions",
    "pr": "prostitution",
    "ps": "ethnic slurs and stereotypes",
    "qas": "potentially negative words",
    "rci": "places and their people",
    "re": "crime and immorality",
    "svp": "the seven deadly sins",
}


def language_of(source: str) -> str:
    code = source[len(PREFIX) :].strip().upper()
    if not re.fullmatch("[A-Z]{2,3}|SIMPLE", code):
        raise Refusal(f"“{code[:20]}” is not a language code. Use one such as EN or FA.")
    return code


def job_arguments(language: str) -> dict[str, str]:
    return {"name": f"hurtlex-{language_of(PREFIX + language).lower()}", "source": PREFIX + language}


def is_hurtlex(entries: list[Entry]) -> bool:
    categories = {entry.category for entry in entries}
    return len(categories) > len(CATEGORIES) / 2 and categories <= CATEGORIES.keys()


def fetch_hurtlex(language: str) -> list[Entry]:
    name = f"hurtlex_{language}.tsv"
    url = f"{(os.environ.get('TIEBREAK_HURTLEX_URL') or HOME).rstrip('/')}/{language}/1.2/{name}"
    try:
        reply = requests.get(url, timeout=30)
        if reply.status_code == 404:
            raise Refusal(f"HurtLex 1.2 has no language {language}. Add a word list of your own instead.")
        reply.raise_for_status()
    except requests.RequestException as error:
        cause = type(error).__name__ if error.response is None else f"status {error.response.status_code}"
        raise Refusal(f"HurtLex could not be fetched ({cause}). Download {name} elsewhere, and add the file.") from None
    if b"\tlemma\t" not in reply.content[:200]:
        raise Refusal(f"What came back is not HurtLex. Download {name} elsewhere, and add the file.")
    with on_disk(io.BytesIO(reply.content), name) as path:
        return read_lexicon(path)
