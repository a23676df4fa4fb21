from tests.support.routes import MANAGERS, READERS, Route


def routes(team):
    pk = team.run.pk
    team.project.runs.filter(pk=pk).update(report=team.run.report | {"fine_tuned": True})  # so that it has a download
    yield Route("p/<slug>/models/", get=READERS, post=MANAGERS)
    yield Route("p/<slug>/models/compare/", get=READERS, query=f"first={pk}&second={pk}")
    yield Route("p/<slug>/models/<int:pk>/", get=READERS, post=MANAGERS, body={"action": "deactivate"}, pk=pk)
    yield Route("p/<slug>/models/<int:pk>/try/", post=READERS, body={"text": "hello"}, pk=pk)
    yield Route("p/<slug>/models/<int:pk>/model/", get=READERS, pk=pk)
    table = {"table": "predictions", "extension": "csv"}
    yield Route("p/<slug>/models/<int:pk>/<slug:table>.<slug:extension>", get=READERS, pk=pk, **table)
