from datetime import timedelta

import pytest
from django.contrib.auth.models import Group, User
from django.core.exceptions import ObjectDoesNotExist
from django.db import connection
from django.db.models import F
from django.utils import timezone

from tiebreak.database import insert_rows
from tiebreak.prepared import prepared, save
from tiebreak.projects.models import Member


def described(members):
    return [(vars(member) | {"_state": None}, member.user.username, member.user.is_active) for member in members]


def test_it_gives_what_the_queryset_would_and_builds_it_once_for_each_shape(team, django_assert_num_queries):
    def members(project, roles, since, *, order):
        built.append(order)
        chosen = Member.objects.filter(project=project, role__in=roles, joined_at__gt=since)
        return chosen.select_related("user").annotate(came=F("user__date_joined")).order_by(order)

    built, quick, now = [], prepared(members), timezone.now()
    hour = timedelta(hours=1)
    cases = [(["annotator"], now - hour, "pk"), (["manager"], now - hour, "pk"), (["manager"], now + hour, "pk")]
    cases += [(["manager", "annotator"], now - hour, "-pk"), ([], now - hour, "pk"), (["%s' --"], now - hour, "pk")]
    with django_assert_num_queries(len(cases) - 1):  # an empty list needs none
        found = [described(quick(team.project, *values, order=order)) for *values, order in cases]
    assert built == ["pk", "-pk", "pk"]
    assert [len(each) for each in found] == [3, 1, 0, 4, 0, 0]
    assert found == [described(members(team.project, *values, order=order)) for *values, order in cases]


def test_no_result_is_kept(team):
    active = prepared(lambda pk: User.objects.filter(pk=pk).values_list("username", "is_active"))
    assert active(team.manager) == [("manager", True)]
    User.objects.update(is_active=False)
    assert active(team.manager) == [("manager", False)]
    assert active(2**63) == []


def test_an_empty_list_excludes_nothing(team):
    others = prepared(lambda pks: User.objects.exclude(pk__in=pks))
    assert len(others([])) == len(others([team.manager])) + 1 == User.objects.count()


def test_save_writes_a_whole_row_or_the_named_fields(db):
    user = User(username="one", first_name="kept")
    save(user)
    user.username, user.first_name = "two", "not saved"
    save(user, ["username"])
    stored = ("pk", "username", "first_name", "date_joined")
    assert User.objects.values_list(*stored).get() == (user.pk, "two", "kept", user.date_joined)
    save(user)
    assert User.objects.get().first_name == "not saved"
    User.objects.all().delete()
    with pytest.raises(ObjectDoesNotExist):
        save(user)


def test_a_plan_made_for_a_small_table_is_given_up_once_it_has_grown(db, monkeypatch):
    def rows_read():
        with connection.cursor() as cursor:
            return cursor.execute("SELECT pg_stat_get_xact_tuples_returned('auth_group'::regclass)").fetchone()[0]

    named = prepared(lambda name: Group.objects.filter(name=name))
    Group.objects.create(name="first")
    connection.cursor().execute("ANALYZE auth_group")
    assert all(named("first") for _ in range(10))
    insert_rows(Group, ["name"], [(str(number),) for number in range(5000)])
    monkeypatch.setattr("tiebreak.prepared.PLAN_LIFE_S", 0.001)
    before = connection.vendor == "postgresql" and rows_read()
    assert named("4999")
    assert connection.vendor == "sqlite" or rows_read() - before < 100
