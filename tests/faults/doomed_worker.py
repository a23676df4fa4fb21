"""Runs jobs in processes that are killed at a chosen commit. Each is a fork of this one, so none pays for start-up.

It reads one order a line, and answers with how the job's process ended.
"""

import json
import os
import signal
import sys
import traceback
from contextlib import suppress
from importlib import import_module

import django


def work(order, report):
    from django.conf import settings
    from django.db import connection

    from tiebreak.jobs import lifecycle, running

    os.environ.clear()
    os.environ.update(order["environment"])
    settings.DATABASES["default"].update(order["database"])
    lifecycle._send = lambda *_: None
    commits, commit, attempt = 0, connection.commit, running._attempt

    def die(where):
        report(where)
        os.kill(os.getpid(), signal.SIGKILL)

    def before_commit():
        nonlocal commits
        if commits == order["commits"]:
            die("midway")
        commits += 1

    def lone_write(execute, sql, *rest):
        if not connection.in_atomic_block and sql.lstrip().startswith(("INSERT", "UPDATE", "DELETE")):
            before_commit()
        return execute(sql, *rest)

    if order["commits"]:
        connection.execute_wrappers.insert(0, lone_write)
        connection.commit = lambda: before_commit() or commit()
        running._attempt = lambda *arguments: attempt(*arguments) and die("at the end")
    running.run_job(order["job"])
    report("finished")


def fork_and_work(order):
    source, sink = os.pipe()
    known = set(sys.modules)

    def report(ending):
        os.write(sink, json.dumps([ending, [name for name in list(sys.modules) if name not in known]]).encode())

    if not (pid := os.fork()):
        try:
            signal.alarm(300)
            work(order, report)
        except BaseException:
            traceback.print_exc()
        os._exit(0)
    os.close(sink)
    with os.fdopen(source) as pipe:
        ending, imported = json.loads(pipe.read() or '["crashed", []]')
    os.waitpid(pid, 0)
    for name in imported:  # so that the next fork need not
        with suppress(ImportError):
            import_module(name)
    return ending


if __name__ == "__main__":
    django.setup()
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        print(fork_and_work(json.loads(line)), file=answers, flush=True)
