"""The OpenAPI schema is whole, and true. FUZZ_EXAMPLES=200 makes a longer search."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.support.furnished import furnish
from tiebreak.api.openapi import api_schema
from tiebreak.projects.tokens import issue_token
from tiebreak.urls import routes_in

application = get_wsgi_application()  # importing `tiebreak.wsgi` would make this pass for the web process
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 3))
CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]


def in_schema(pattern):
    return "/" + re.sub(r"<(?:int:)?(\w+)>", r"{\1}", pattern).replace("{pk}", "{id}")


def test_the_schema_is_valid_and_has_every_route():
    schema = api_schema()
    validate_schema(schema)
    assert not GENERATOR_STATS  # its warnings, such as of two operations with one name
    served = {
        (in_schema(f"api/v1/{route.pattern}"), method)
        for route in routes_in("api")
        for method in ("get", "post", "put", "patch", "delete")
        if hasattr(route.callback.cls, method)
    }
    assert {(path, method) for path, methods in schema["paths"].items() for method in methods} == served


def test_only_the_schemas_own_route_loads_its_library():
    code = "import sys, tiebreak.wsgi, tiebreak.urls; sys.exit('drf_spectacular' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], timeout=120).returncode == 0


@pytest.fixture
def one_connection():
    """As Django's test client does, so that each request can be rolled back. No job is ever sent to a worker."""
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (signals.request_started, signals.request_finished):
        signal.connect(close_old_connections)


def test_schemathesis_finds_no_server_error(team, tmp_path, one_connection):
    furnish(team, tmp_path)
    files = (Path(__file__).parents[1] / "tiebreak" / "routes" / f"{name}.py" for name in ("api", "labelling"))
    real = {in_schema(each.pattern): each.parts for file in files for each in runpy.run_path(str(file))["routes"](team)}
    tokens = {user: {"Authorization": f"Token {issue_token(user)}"} for user in (team.manager, team.annotators[0])}
    served = set()

    def fuzz(operation):
        parts = {"id" if name == "pk" else name: value for name, value in real[operation.path].items()}
        parts |= {"slug": team.slug} if "{slug}" in operation.path else {}
        user = team.annotators[0] if "/v1/assignments/" in operation.path else team.manager
        cases = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(st.one_of(cases), st.integers(0, 9))
        def attempt(case, lot):
            if lot < 9:  # most go to something that exists, or they would get no further than a 404
                case.path_parameters = dict(parts)
            with transaction.atomic():
                reply = case.call(app=application, headers=tokens[user], base_url="http://localhost")
                transaction.set_rollback(True)
            case.validate_response(reply, checks=CHECKS)
            if reply.status_code < 300:
                served.add(operation.label)

        attempt()

    operations = [each.ok() for each in schemathesis.openapi.from_dict(api_schema()).get_all_operations()]
    failures = []
    for operation in operations:
        try:
            fuzz(operation)
        except BaseException as failure:
            if isinstance(failure, KeyboardInterrupt):
                raise
            failures.append(f"{operation.label}: {failure!r} {getattr(failure, 'exceptions', '')}"[:700])
    assert not failures, "\n".join(failures)
    assert len(served) > len(operations) / 2


def test_the_page_works_under_the_security_policy(team, visit, live_server):
    page = visit(team.manager, "/tokens/")
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.get_by_role("link", name="Browse the API").click()
    page.get_by_text("Freeze the gold labels").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_placeholder("slug").fill("study")
    with page.expect_response("**/projects/study/snapshots/") as reply:
        page.get_by_role("button", name="Execute").click()
    assert reply.value.status == 202
    assert all(url.startswith((live_server.url, "data:")) for url in asked)
