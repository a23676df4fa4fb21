"""Taking out of a text what leads to a person. In doubt it masks, but it spares dates, sums and disguised swearing."""

import re
from collections import Counter

import regex

_LABEL = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}-]{0,62}"
_HOST = r"[A-Za-z0-9][A-Za-z0-9-]{0,62}(?:\.[A-Za-z0-9-]{1,63}){0,6}"
_TAIL = (
    r"""[^\s<>"，。！？、「」]*[^\s<>"，。！？、「」.,:;!?،؛؟»)\]'’”…*`]"""  # what ends a sentence is no part of a link
)
_ENDINGS = "com|org|net|edu|gov|info|biz|io|ir|ru|de|uk|app|dev|xyz|bsky[.]social"
_NAME = r"[\p{L}\p{N}\p{M}_]+(?:[.\-\u200c][\p{L}\p{N}\p{M}_]+)*"
_DISGUISE = r"(?:(?<=\b[A-Za-z]{1,2})@(?:[a-z]+|[A-Z]+)|(?<=[A-Za-z])@(?i:[a-z]{1,2}|ss[a-z]*))\b"  # an @ for an a
_GAP = r"[ \u00a0.\-‐‑–]"
_PATTERN = regex.compile(
    rf"""
      (?P<url>(?i:https?://|ftp://|at://|www\.|did:(?:plc|web):){_TAIL})
    | (?P<email>(?<![A-Za-z0-9._%+@-])[A-Za-z0-9_][A-Za-z0-9._%+'-]{{0,63}}[@＠](?:{_LABEL}\.){{1,6}}[A-Za-z]{{2,24}})
    | (?P<handle>(?:(?<=\b(?i:rt|via|cc))|(?!{_DISGUISE}))(?:[@＠]{_NAME})+|(?<![\w/])/?u/[A-Za-z0-9_-]{{3,}})
    | (?P<url>(?<![A-Za-z0-9.-]){_HOST}\.(?:[a-z]{{2,12}}/{_TAIL}|(?:{_ENDINGS}|COM|ORG|NET)(?![A-Za-z0-9])))
    | (?P<phone>(?<![\d$€£#])(?:\((?=\+?\d{{1,5}}\)))?[+＋]?\d(?:\)?(?:{_GAP}|[ ]-[ ])?\(?\d){{6,}})
    """,
    regex.VERBOSE,
)
_MAY_HOLD_ONE = re.compile(r"[@＠]|[.:/][^\s.]|\d\d")  # spares most texts the full search
_NO_PHONE = re.compile(
    r"(?:[12۱١]\d{3}[-.]\d\d?[-.]\d\d?|\d\d?[-.]\d\d?[-.][12۱١]\d{3})(?: \d\d?)?"  # a date
    r"|(?:19|20)\d\d(?:\D(?:19|20)\d\d)+"  # years
    r"|[1-9]\d{0,2}(?:\D\d{3})*\D000|[1-9]\d{0,2}0{5,}|\d\.\d+"  # a round sum, or a decimal
)
MASKS = {"url": "URL", "email": "EMAIL", "handle": "@USER", "phone": "PHONE"}


def mask(text: str, counts: Counter[str] | None = None) -> str:
    """`counts` is told how many of each kind were replaced."""

    def replace(found: regex.Match[str]) -> str:
        kind = str(found.lastgroup)
        if found[0] == MASKS[kind] or (kind == "phone" and _NO_PHONE.fullmatch(found[0])):
            return found[0]
        if counts is not None:
            counts[kind] += 1
        return MASKS[kind]

    return _PATTERN.sub(replace, text) if _MAY_HOLD_ONE.search(text) else text
