from tests.support.routes import MANAGERS, READERS, Route


def routes(team):
    yield Route("p/<slug>/prelabels/", get=READERS, post=MANAGERS)
