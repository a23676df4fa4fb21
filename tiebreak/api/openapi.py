"""The OpenAPI schema. Only its own route imports this, since drf-spectacular is slow to load."""

import inspect
import re
import threading
from functools import cache
from importlib.metadata import version
from typing import Any

from django.urls import include, path
from drf_spectacular.authentication import TokenScheme
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import resolve_type_hint
from drf_spectacular.settings import patched_settings
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse

from tiebreak.api.routes import Endpoint, Json, Operation, Routes, Shape
from tiebreak.discovery import modules_in
from tiebreak.projects.models import Role

ERRORS = {
    400: "Bad input",
    401: "No valid token",
    403: "Not for this role, or the project is archived",
    404: "No such thing, or not the caller's",
    409: "Too late: it has been decided meanwhile",
    413: "The body is too large",
    415: "The body is of another type",
}
FIRST_TOPICS = ("Projects", "Members", "Posts", "Sources", "Lexicons", "Rounds", "Labelling", "Adjudication", "Votes")
SETTINGS = {
    "TITLE": "Tiebreak",
    "DESCRIPTION": "Send `Authorization: Token ...`, with a token from [API tokens](/tokens/). A list comes in pages: "
    "follow `next` until it is null. Long work is a job: fetch its `url` until `finished` is true.",
    "OAS_VERSION": "3.1.0",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],
    "SORT_OPERATIONS": False,
    "TAGS": [{"name": name} for name in FIRST_TOPICS],
}
_one_at_a_time = threading.Lock()  # the settings are patched for the whole process


class Tokens(TokenScheme):  # type: ignore[no-untyped-call]
    target_class = "tiebreak.api.TokenAuthentication"
    priority = 1


def schema_of(shape: Shape) -> Json:
    if isinstance(shape, list):
        return {"type": "array", "items": schema_of(shape[0])}
    if isinstance(shape, dict):
        properties = {name.removesuffix("?"): schema_of(inner) for name, inner in shape.items()}
        return {"type": "object", "properties": properties, "required": [name for name in shape if name in properties]}
    schema = {} if shape is Any else dict(resolve_type_hint(shape))  # type: ignore[no-untyped-call]
    return schema | {"type": [schema["type"], "null"]} if schema.pop("nullable", False) else schema


class Described(AutoSchema):
    @property
    def operation(self) -> Operation:
        assert isinstance(self.view, Endpoint)
        return self.view.operations[self.method]

    def get_operation_id(self) -> str:
        return self.operation.run.__name__

    def get_tags(self) -> list[str]:
        return [self.operation.topic]

    def get_summary(self) -> str:
        return (inspect.getdoc(self.operation.run) or "").partition("\n")[0].removesuffix(".")

    def get_description(self) -> str:  # type: ignore[override]
        power, rest = self.operation.power, (inspect.getdoc(self.operation.run) or "").partition("\n")[2].strip()
        roles = f"Roles: {', '.join(role for role in Role.values if power.held_by(role))}." if power else ""
        return f"{rest}\n\n{roles}".strip()

    def get_override_parameters(self) -> list[Any]:
        parts = [OpenApiParameter(name, str, "path") for name in re.findall(r"<(\w+)>", self.path_regex)]
        in_query = self.operation.takes and self.method in ("GET", "DELETE")
        return [*parts, self.operation.serializer] if in_query else parts

    def get_request_serializer(self) -> Any:
        operation = self.operation
        if not operation.takes or self.method in ("GET", "DELETE"):
            return None
        needs_file = any(field.required for name, field in operation.takes.items() if name == "file")
        types = ["application/json"] * (not needs_file) + ["multipart/form-data"] * operation.takes_files
        return dict.fromkeys(types, operation.serializer)

    def get_response_serializers(self) -> Any:
        gives, status = self.operation.gives, self.operation.status
        error = {"$ref": "#/components/schemas/Error"}
        replies: dict[Any, Any] = {status: None if gives is None else schema_of(gives)}
        if gives is bytes:
            replies = {(status, "*/*"): {"type": "string", "format": "binary"}}
        return replies | {code: OpenApiResponse(error, cause) for code, cause in ERRORS.items()}


class Generator(SchemaGenerator):
    def create_view(self, callback: Any, method: str, request: Any = None) -> Any:
        view = callback.cls()
        view.kwargs, view.format_kwarg = {}, None
        self._set_schema_to_view(view, Described())  # type: ignore[no-untyped-call]
        return view

    def coerce_path(self, path: str, method: str, view: Any) -> str:
        return path.replace("{pk}", "{id}")


@cache
def api_schema() -> Json:
    declared = [each for module in modules_in("api") for each in vars(module).values() if isinstance(each, Routes)]
    patterns = [path("api/v1/", include(routes.patterns())) for routes in declared]
    more = {"VERSION": version("tiebreak"), "APPEND_COMPONENTS": {"schemas": {"Error": schema_of({"detail": str})}}}
    with _one_at_a_time, patched_settings(SETTINGS | more):
        schema: Json = Generator(patterns=patterns).get_schema(public=True)  # type: ignore[no-untyped-call]
    return schema
