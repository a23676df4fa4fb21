"""The order of the queue.

An item with a free seat waits in a lane: its stage, then the people who may not take it, as in `1,4,17,`. Someone who
is far ahead passes over all their own items by passing over one lane, so handing out work depends on the size of the
team and not on the number of items.
"""

from collections.abc import Iterable

from tiebreak.prepared import execute

TIE_BREAK, HAS_VOTE, TOUCHED, FRESH = "0123"
STARTED = (TIE_BREAK, HAS_VOTE)
FRESH_LANE = f"{FRESH},"

# Hops through the index from one distinct lane to the next.
_OPEN_LANES = """
    WITH RECURSIVE lanes(lane) AS (
        SELECT MIN(lane) FROM annotation_item WHERE round_id = %(round)s AND lane > ''
        UNION ALL
        SELECT (SELECT MIN(lane) FROM annotation_item WHERE round_id = %(round)s AND lane > lanes.lane)
        FROM lanes WHERE lane IS NOT NULL
    )
    SELECT lane FROM lanes WHERE lane NOT LIKE %(barred)s LIMIT %(limit)s
"""


def lane_of(stage: str, barred: Iterable[int]) -> str:
    return f"{stage}," + "".join(f"{annotator}," for annotator in sorted(barred))


def barred_from(lane: str) -> set[int]:
    return {int(annotator) for annotator in lane.split(",")[1:-1]}


def open_lanes(round_id: int, annotator_id: int = 0, limit: int = 64) -> list[str]:
    """The lanes that someone may take from, most urgent first. With no annotator, all of them."""
    found = execute(_OPEN_LANES, {"round": round_id, "barred": f"%,{annotator_id},%", "limit": limit})
    return [lane for (lane,) in found.fetchall()]
