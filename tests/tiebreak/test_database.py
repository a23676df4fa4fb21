import json
import random
import threading
import time

import pytest
from django.contrib.auth.models import User
from django.db import IntegrityError, connection, transaction

from tests.support.instance import wait_for
from tiebreak.database import consistent_read, insert_rows

pytestmark = pytest.mark.django_db(transaction=True)


def beside(work):
    def run():
        work()
        connection.close()

    thread = threading.Thread(target=run)
    thread.start()
    return thread


def test_a_writer_gets_in_between_back_to_back_transactions():
    stop, batches = threading.Event(), []

    def bulk():
        while not stop.is_set() and len(batches) < 100:
            with transaction.atomic():
                batches.append(User.objects.create(username=f"bulk{len(batches)}"))
                time.sleep(0.1)

    thread, waited = beside(bulk), []
    wait_for(lambda: batches)
    for number in range(5):
        before = len(batches)
        User.objects.create(username=f"voter{number}")
        waited.append(len(batches) - before)
    stop.set()
    thread.join()
    assert max(waited) <= 3


def test_a_consistent_read_sees_one_moment_and_holds_nobody_up():
    with consistent_read(), consistent_read():
        assert User.objects.count() == 0
        beside(lambda: User.objects.create(username="meanwhile")).join()
        assert User.objects.count() == 0
    assert User.objects.count() == 1


@pytest.mark.parametrize("count", [0, 1, 2, 200, 401])
def test_inserted_rows_keep_their_values_and_order_whichever_columns_repeat(count):
    chance, fields = random.Random(count), ("email", "username", "first_name", "is_staff", "last_login")
    rows = [("", f"{n}%s", "007" if n < 250 else str(n), chance.random() < 0.01, None) for n in range(count)]
    insert_rows(User, fields, iter(rows), last_name="same")
    assert list(User.objects.order_by("pk").values_list(*fields, "last_name")) == [(*row, "same") for row in rows]
    with pytest.raises(IntegrityError), transaction.atomic():
        insert_rows(User, ["username"], [("new",), ("twice",), ("twice",)])
    assert User.objects.count() == count


def test_the_planner_hears_of_a_table_that_has_doubled():
    insert_rows(User, ["username"], [(f"user{number}",) for number in range(5000)])
    if connection.vendor == "postgresql":
        assert json.loads(User.objects.explain(format="json"))[0]["Plan"]["Plan Rows"] == 5000
    assert User.objects.count() == 5000
