"""Copies of one text whose labels contradict each other."""

from collections import Counter
from collections.abc import Sequence

from annotation.schemes.tree import agree


def in_question(labels: Sequence[str], adjudicated: Sequence[bool]) -> list[bool]:
    """Which labels of one duplicate group an adjudicator should see.

    Those that contradict an adjudicator's; failing that, those that most copies contradict; and on a tie, both sides.
    """
    counts = Counter(labels)
    ruled = {label for label, is_ruled in zip(labels, adjudicated, strict=True) if is_ruled}

    def doubtful(label: str) -> bool:
        if any(not agree(label, other) for other in ruled):
            return True
        against = sum(count for other, count in counts.items() if not agree(label, other))
        confirmed = any(f"{other}/".startswith(f"{label}/") for other in ruled)
        backing = sum(count for other, count in counts.items() if f"{other}/".startswith(f"{label}/"))
        return not confirmed and against >= backing

    verdicts = {label: doubtful(label) for label in counts}
    return [verdicts[label] for label in labels]
