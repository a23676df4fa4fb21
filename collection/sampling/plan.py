from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any

from tiebreak.errors import Refusal

LARGEST = 2**53 - 1  # JSON readers keep whole numbers exact up to here
FILTERS = ("languages", "sources", "since", "until", "min_length", "max_length")
DETECTION = "detection"  # the arm of flagged posts, which are queued outside any draw
MODEL_ARMS = ("model", DETECTION)
OFFENSIVE, UNCERTAIN = "offensive", "uncertain"
MOST_EXAMPLES, LONGEST_EXAMPLE = 1000, 2000


@dataclass(frozen=True)
class Plan:
    """What to draw. It holds only JSON values, so it serves as a job's arguments and as a saved rule."""

    all: bool = False
    random: int = 0
    lexicon: str = ""
    size: int = 0  # of the lexicon arm
    model: int = 0
    aim: str = ""  # of the model arm: OFFENSIVE unless it is UNCERTAIN or a label
    examples: list[str] = field(default_factory=list)  # texts like those that the model should look for
    round: str = "main"
    seed: int | None = None  # None: a fresh one, which the sample records

    languages: list[str] = field(default_factory=list)
    sources: list[int] = field(default_factory=list)
    since: str = ""  # ISO dates, both included
    until: str = ""
    min_length: int | None = None  # characters
    max_length: int | None = None

    per_author: int | None = None
    term_share: float | None = None  # of the lexicon arm, from 0 to 1
    balance: bool = False

    def __post_init__(self) -> None:
        numbers = (self.random, self.size, self.model, self.seed, self.min_length, self.max_length, self.per_author)
        faults = {
            "Say what to draw: everything, a number of random posts, or a size for a lexicon or the model.": not (
                self.all or self.random or self.lexicon or self.size or self.model
            ),
            "Everything means every post: it cannot go with a random draw, a lexicon, the model or a cap.": self.all
            and (self.random or self.lexicon or self.model or self.per_author),
            "A lexicon draw needs both a lexicon and a size.": bool(self.lexicon) != bool(self.size),
            "An aim and examples apply only to a draw by the model.": not self.model and (self.aim or self.examples),
            f"Give at most {MOST_EXAMPLES:,} examples, of up to {LONGEST_EXAMPLE:,} characters each.": (
                len(self.examples) > MOST_EXAMPLES or any(len(text) > LONGEST_EXAMPLE for text in self.examples)
            ),
            "An example holds a null character. Is it plain text?": any("\0" in text for text in self.examples),
            "A term's share and balanced categories apply only to a lexicon draw.": not self.lexicon
            and (self.term_share is not None or self.balance),
            "A term's share lies above 0% and at most at 100%.": self.term_share is not None
            and not 0 < self.term_share <= 1,
            f"Sizes, lengths and seeds are whole numbers from 0 to {LARGEST:,}.": any(
                not 0 <= (number or 0) <= LARGEST for number in numbers
            ),
            "The shortest length is above the longest.": self.max_length is not None
            and (self.min_length or 0) > self.max_length,
            "The first day is after the last.": (day(self.since) or date.min) > (day(self.until) or date.max),
        }
        for message, found in faults.items():
            if found:
                raise Refusal(message)

    @property
    def job(self) -> str:
        """The kind of job that draws it. The one that can rank posts lives in a higher app."""
        return "guided-sample" if self.model else "sample"

    def given(self) -> dict[str, Any]:
        """The choices that were made."""
        return {name: value for name, value in asdict(self).items() if value or (name == "seed" and value == 0)}


def day(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise Refusal(f"“{text[:40]}” is not a date. Write it as 2025-01-31.") from None
