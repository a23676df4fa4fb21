from tests.support.routes import ADMINS, Route


def routes(team):
    yield Route("status/", get=ADMINS)
