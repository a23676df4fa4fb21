"""Django's sessions and accounts, with the two queries that start every request prepared."""

from typing import Any

from django.contrib.auth import backends
from django.contrib.auth.models import User
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from tiebreak.prepared import prepared

_session = prepared(lambda key, now: Session.objects.filter(session_key=key, expire_date__gt=now).only("session_data"))
_active_user = prepared(lambda pk: User.objects.filter(pk=pk, is_active=True))


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        for session in _session(self.session_key, timezone.now()):
            return session
        self._session_key = None
        return None


class ModelBackend(backends.ModelBackend):
    def get_user(self, user_id: Any) -> User | None:
        return next(iter(_active_user(user_id)), None)
