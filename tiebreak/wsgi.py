import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tiebreak.settings")
application = get_wsgi_application()
import_module(settings.ROOT_URLCONF)  # now rather than at the first request, so that forked processes share it
