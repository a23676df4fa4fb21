"""What all API routes share."""

from typing import Any

from django.contrib.auth.models import User
from rest_framework import authentication, exceptions, serializers, views
from rest_framework.request import Request
from rest_framework.response import Response

from tiebreak.errors import Refusal, TooLate
from tiebreak.projects.tokens import token_owner


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := token_owner(key):
            return user, None
        raise exceptions.AuthenticationFailed("This token is unknown or was revoked.")


def caller(request: Request) -> User:
    assert isinstance(request.user, User)  # IsAuthenticated guards every route
    return request.user


def validated(shape: type[serializers.Serializer[Any]], request: Request) -> dict[str, Any]:
    body = shape(data=request.data)
    body.is_valid(raise_exception=True)
    return dict(body.validated_data)


def describe_error(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every error is `{"detail": "one sentence"}`."""
    if isinstance(error, exceptions.ValidationError) and isinstance(error.detail, dict):
        error = Refusal(" ".join(f"{field}: {' '.join(map(str, faults))}" for field, faults in error.detail.items()))
    if isinstance(error, Refusal):
        return Response({"detail": str(error)}, status=409 if isinstance(error, TooLate) else 400)
    return views.exception_handler(error, context)
