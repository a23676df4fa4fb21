import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from tiebreak.projects.tokens import issue_token


class Api:
    """A script with someone's token. Addresses lie below the project, unless they are whole."""

    def __init__(self, user, work):
        self.client, self.work = Client(headers={"Authorization": f"Token {issue_token(user)}"}), work

    def send(self, method, address, **values):
        address = address if address.startswith(("/", "http")) else f"/api/v1/projects/study/{address}"
        if method == "get":
            return self.client.get(address, values) if values else self.client.get(address)
        if method == "delete":
            return self.client.delete(address, query_params=values)
        if files := {name: SimpleUploadedFile(*file) for name, file in values.items() if isinstance(file, tuple)}:
            return self.client.post(address, values | files)
        return getattr(self.client, method)(address, values, "application/json")

    def __call__(self, method, address, /, **values):
        reply = self.send(method, address, **values)
        assert reply.status_code < 300, reply.json()
        return None if reply.status_code == 204 else reply.getvalue() if reply.streaming else reply.json()

    def refusal(self, method, address, /, **values):
        reply = self.send(method, address, **values)
        return f"{reply.status_code} {reply.json()['detail']}"

    def rows(self, address, **values):
        page = self("get", address, **values)
        return page["results"] + (self.rows(page["next"]) if page["next"] else [])

    def result(self, job):
        self.work()
        job = self("get", job["url"])
        assert job["state"] == "done", job["error"]
        return job["result"]


@pytest.fixture
def api_of(team, work):
    return lambda user: Api(user, work)


@pytest.fixture
def api(team, api_of):
    return api_of(team.manager)
