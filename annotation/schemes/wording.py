"""A scheme in the reader's language. Presets' wording is translated; a project's own is shown as written."""

from functools import cache
from typing import Any

from django.utils.translation import get_language
lazy import yaml

from annotation.schemes.loading import PRESET_FOLDER, preset
from annotation.schemes.tree import Question, Scheme, prefixes


@cache
def _translations(language: str) -> dict[str, str]:
    folder = PRESET_FOLDER / language
    if not folder.is_dir():
        return {}
    guidelines = {preset(file.stem)[1]: file.read_text(encoding="utf-8") for file in folder.glob("*.md")}
    return guidelines | dict(yaml.safe_load((folder / "wording.yaml").read_bytes()))


def in_own_language(text: str) -> str:
    """For a question, an answer, or guidelines that still read exactly as in their preset."""
    return _translations(get_language()).get(text, text)


def label_title(scheme: Scheme, path: str) -> str:
    """`OFF/UNT` gives "Offensive › Untargeted". A path of another version of the scheme is shown as it is."""
    if path not in scheme.answers:
        return path
    return " › ".join(in_own_language(scheme.answers[prefix].title) for prefix in prefixes(path))


def describe_question(question: Question) -> dict[str, Any]:
    """The question and all below it, as plain values."""
    answers = [
        {
            "code": answer.code,
            "title": in_own_language(answer.title),
            "definition": in_own_language(answer.definition),
            "examples": [in_own_language(example) for example in answer.examples],
            "then": answer.then and describe_question(answer.then),
        }
        for answer in question.answers
    ]
    return {"text": in_own_language(question.text), "answers": answers}
