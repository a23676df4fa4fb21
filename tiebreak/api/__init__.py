"""What all API routes share: tokens, reading JSON, and one shape for errors."""

import re
from collections.abc import Iterator
from functools import cache
from typing import IO, Any

import orjson
from django.contrib.auth.models import User
from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.views import defaults
from django.views.decorators.csrf import csrf_exempt
from rest_framework import authentication, exceptions, parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response
lazy from rest_framework.views import exception_handler

from tiebreak.errors import Refusal, TooLate
from tiebreak.projects.tokens import token_owner

ESCAPED_NUL = re.compile(rb"(?<!\\)(\\\\)*\\u0000")


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := token_owner(key):
            return user, None
        raise exceptions.AuthenticationFailed("This token is unknown or was revoked.")


class JSONParser(parsers.JSONParser):
    """It lets through nothing that a database cannot store: no NaN, lone surrogate or NUL."""

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        body = stream.read()
        if b"\\u0000" in body and ESCAPED_NUL.search(body):
            raise exceptions.ParseError("The body holds a NUL character.")
        try:
            return orjson.loads(body)
        except ValueError as error:
            raise exceptions.ParseError(f"The body is not valid JSON: {error}.") from None


def caller(request: Request) -> User:
    assert isinstance(request.user, User)  # IsAuthenticated guards every route
    return request.user


@cache
def _blank(shape: type[serializers.Serializer[Any]]) -> serializers.Serializer[Any]:
    """Building one copies all its fields, which a vote would feel."""
    return shape()


def validated(shape: type[serializers.Serializer[Any]], request: Request) -> dict[str, Any]:
    return dict(_blank(shape).run_validation(request.data))


def _faults(detail: Any, place: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _faults(inner, place if name in ("non_field_errors", "__all__") else f"{place}.{name}")
    elif isinstance(detail, list):
        for inner in detail:
            yield from _faults(inner, place)
    else:
        yield f"{place[1:]}: {detail}" if place else str(detail)


def describe_error(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every error is `{"detail": "one sentence"}`."""
    if isinstance(error, exceptions.ValidationError):
        error = Refusal(" ".join(list(_faults(error.detail))[:10]))
    if isinstance(error, Refusal | SuspiciousOperation):
        return Response({"detail": str(error)}, status=409 if isinstance(error, TooLate) else 400)
    return exception_handler(error, context)


@csrf_exempt
def no_such_route(request: HttpRequest, **address: str) -> JsonResponse:
    hint = "GET /api/v1/schema/ lists them." if request.path.endswith("/") else "Each ends in a slash."
    return JsonResponse({"detail": f"No such route. {hint}"}, status=404)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponseBase:
    if request.path_info.startswith("/api/"):
        return JsonResponse(
            {"detail": "The request is malformed, or names a host that this server is not."}, status=400
        )
    return defaults.bad_request(request, exception)
