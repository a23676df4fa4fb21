from django.contrib.contenttypes.models import ContentType

from modeling.models import Resource, Run
from tests.support.routes import ADMINS, ANYONE, Route

NOBODY = frozenset()


def routes(team):
    both = {"get": ADMINS, "post": ADMINS}
    yield Route("admin/", get=ADMINS)
    yield Route(
        "admin/login/", get=NOBODY, post=NOBODY, query="next=/admin/"
    )  # it sends everyone to the one sign-in page
    yield Route("admin/logout/", get=ANYONE - ADMINS, post=ANYONE)  # others are only sent away
    yield Route("admin/password_change/", **both)
    yield Route("admin/password_change/done/", get=ADMINS)
    yield Route("admin/autocomplete/", get=ADMINS, query="app_label=projects&model_name=member&field_name=user")
    yield Route("admin/jsi18n/", get=ADMINS)
    run = {"content_type_id": ContentType.objects.get_for_model(Run).pk, "object_id": team.run.pk}
    yield Route("admin/r/<path:content_type_id>/<path:object_id>/", get=ADMINS, **run)
    yield Route("admin/<app_label>/", get=ADMINS, app_label="modeling")
    yield Route("admin/<url>", get=ADMINS, url="modeling/run")
    yield Route("admin/auth/user/<id>/password/", **both, id=team.researcher.pk)

    resource = Resource.objects.create(name="walked", kind="thesaurus", language="xx", words=0, file="resources/walked")
    rows = {
        "auth/user": team.researcher,
        "modeling/run": team.project.runs.create(name="unfinished"),
        "modeling/resource": resource,
        "projects/event": team.project.events.first(),
    }
    for model, row in rows.items():
        making = NOBODY if model == "projects/event" else ADMINS
        changing = NOBODY if model in ("projects/event", "modeling/resource") else ADMINS
        one = f"admin/{model}/<path:object_id>/"
        yield Route(f"admin/{model}/", get=ADMINS)
        yield Route(f"admin/{model}/add/", get=making, post=making)
        yield Route(one, get=ADMINS, object_id=row.pk)
        yield Route(f"{one}history/", get=ADMINS, object_id=row.pk)
        yield Route(f"{one}change/", get=ADMINS, post=changing, object_id=row.pk)
        yield Route(f"{one}delete/", get=making, post=making, body={"post": "yes"}, object_id=row.pk)
    yield Route("admin/modeling/run/<path:object_id>/change/", **both, object_id=team.run.pk)
