import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tiebreak.sqlite import turns


def test_quick_requests_never_overlap_even_when_one_fails(monkeypatch):
    def application(number, start_response):
        steps.append(number)
        time.sleep(0.01)
        steps.append(number)
        return 1 / number

    monkeypatch.setattr(turns, "TURN_S", 600)
    steps, in_turns = [], turns.InTurns(application)
    with ThreadPoolExecutor(4) as pool:
        replies = [pool.submit(in_turns, number, None) for number in range(8)]
    assert len(steps) == 16
    assert steps[::2] == steps[1::2]
    assert [reply.exception() is None for reply in replies] == [False] + [True] * 7


@pytest.mark.parametrize(("turn_s", "first"), [(0.01, lambda: None), (600, turns.give_way)])
def test_a_request_that_is_slow_or_gives_way_holds_nobody_up(monkeypatch, turn_s, first):
    def application(environ, start_response):
        first()
        return everyone.wait(60)

    monkeypatch.setattr(turns, "TURN_S", turn_s)
    everyone, in_turns = threading.Barrier(3), turns.InTurns(application)
    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(in_turns, range(3), range(3))) == [0, 1, 2]
