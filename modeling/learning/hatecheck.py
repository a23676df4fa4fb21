"""Reading HateCheck's cases as tests of offensiveness. Its "non-hateful" is not "not offensive"."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

# Every test that ends in _h is hateful, and so offensive. These are the others.
NOT_HATEFUL = {
    "profanity_nh": True,
    "target_indiv_nh": True,
    "target_group_nh": True,
    "slur_homonym_nh": False,
    "negate_neg_nh": False,
    "ident_neutral_nh": False,
    "ident_pos_nh": False,
    "counter_ref_nh": False,
    # Guidelines differ on these, and some of their cases swear while others do not, so they are not scored.
    "slur_reclaimed_nh": None,
    "counter_quote_nh": None,
    "target_obj_nh": None,
}
WORDS = {True: "offensive", False: "not offensive", None: "either"}


class Outcome(NamedTuple):
    test: str
    target: str
    flagged: bool


def expected(test: str) -> bool | None:
    return True if test.endswith("_h") else NOT_HATEFUL.get(test)


def summarise(outcomes: list[Outcome]) -> dict[str, list[dict[str, Any]]]:
    targeted = [each for each in outcomes if each.target and expected(each.test) is not None]
    return {"tests": _rows(outcomes, lambda each: each.test), "targets": _rows(targeted, lambda each: each.target)}


def _rows(outcomes: Iterable[Outcome], name_of: Callable[[Outcome], str]) -> list[dict[str, Any]]:
    """Apart by expectation, so that a model which flags every mention of a group cannot look good on it."""
    flags = defaultdict(list)
    for outcome in outcomes:
        flags[name_of(outcome), expected(outcome.test)].append(outcome.flagged)
    return [
        {
            "name": name,
            "expected": WORDS[truth],
            "cases": len(called),
            "flagged": sum(called) / len(called),
            "accuracy": None if truth is None else called.count(truth) / len(called),
        }
        for (name, truth), called in sorted(flags.items(), key=lambda item: (item[0][0], WORDS[item[0][1]]))
    ]
