import os
from importlib import import_module
from wsgiref.types import WSGIApplication

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection

from tiebreak.sqlite.turns import InTurns

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tiebreak.settings")
application: WSGIApplication = get_wsgi_application()
if connection.vendor == "sqlite":
    application = InTurns(application)
import_module(settings.ROOT_URLCONF)  # now rather than at the first request, so that forked processes share it
