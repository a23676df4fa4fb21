"""What one measurement holds. Each is taken in a process of the project's own, which prints it as a line of JSON."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field


@dataclass
class Timing:
    kind: str  # page, api, download, command or job
    name: str
    wall: list[float] = field(default_factory=list)  # ms, the first time and then each repeat
    cpu: list[float] = field(default_factory=list)  # of this process, so without a PostgreSQL server's
    queries: int = 0
    note: str = ""
    fault: str = ""

    @contextmanager
    def once(self) -> Iterator[None]:
        from django.db import connection

        def count(execute, *query):
            self.queries += 1
            return execute(*query)

        self.queries, wall, cpu = 0, time.perf_counter(), time.process_time()
        with connection.execute_wrapper(count):
            yield
        self.wall.append(1000 * (time.perf_counter() - wall))
        self.cpu.append(1000 * (time.process_time() - cpu))

    def send(self) -> None:
        print(f"\n{MARK}{json.dumps(asdict(self))}", flush=True)


MARK = "timing: "


def received(output: str) -> list[Timing]:
    return [Timing(**json.loads(line.removeprefix(MARK))) for line in output.splitlines() if line.startswith(MARK)]


def is_wanted(name: str, only: list[str]) -> bool:
    return not only or any(word in name for word in only)
