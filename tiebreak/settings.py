"""Settings come from the environment; docs/running.md lists them."""

from pathlib import Path
from urllib.parse import urlsplit

import environ
from django.conf import global_settings

from tiebreak.home import home_folder, secret_key
from tiebreak.hosting.environment import bucket_options, log_level, public_url

env = environ.Env()

HOME = home_folder()
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
PACKAGE = Path(__file__).resolve().parent
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent  # in a wheel, or in a checkout

DEBUG = env.bool("TIEBREAK_DEBUG", default=False)
DEMO = env.bool("TIEBREAK_DEMO", default=False)
SECRET_KEY = env.str("TIEBREAK_SECRET_KEY", default="") or secret_key(HOME)
LOG_LEVEL = log_level(env.str("TIEBREAK_LOG_LEVEL", default=""))

PUBLIC_URL = public_url(env.str("TIEBREAK_URL", default=""))
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *env.list("TIEBREAK_ALLOWED_HOSTS", default=[])]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).netloc.removesuffix(f":{urlsplit(PUBLIC_URL).port}"))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https:"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]  # HSTS for subdomains and preloading bind other sites
SESSION_ENGINE = "tiebreak.sessions"
AUTHENTICATION_BACKENDS = ["tiebreak.sessions.ModelBackend"]
SESSION_COOKIE_NAME = "tiebreak_demo" if DEMO else "tiebreak"  # browsers share cookies between ports

INSTALLED_APPS = [
    "tiebreak.projects",
    "tiebreak.jobs",
    "collection",
    "annotation",
    "modeling",
    "django.contrib.admin.apps.SimpleAdminConfig",  # the URLs load the admin pages, so commands need not
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "drf_spectacular_sidecar",  # only the static files of the API's page
]
MIDDLEWARE = [
    *["tiebreak.hosting.middleware.log_requests"] * (LOG_LEVEL == "INFO"),
    *["tiebreak.hosting.middleware.behind_tls_proxy"] * PUBLIC_URL.startswith("https:"),
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "tiebreak.web.content_security_policy",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "tiebreak.guard.Guard",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "tiebreak.web.reload_when_signed_out",
    "tiebreak.projects.audit.note_the_caller",
]
ROOT_URLCONF = "tiebreak.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "tiebreak.projects.navigation.navigation",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.i18n",
                "django.templatetags.static",
            ],
        },
    }
]
FORM_RENDERER = "tiebreak.web.FormRenderer"

if env.str("DATABASE_URL", default=""):
    DATABASES = {"default": env.db_url("DATABASE_URL") | {"CONN_HEALTH_CHECKS": True}}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "tiebreak.sqlite3"}}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["ENGINE"] = "tiebreak.sqlite"
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON; "
        "PRAGMA cache_size=-32000; PRAGMA wal_autocheckpoint=10000",  # frequent checkpoints slow votes beside a stream
    }
else:
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)  # or a 503 takes two minutes
DATABASES["default"]["CONN_MAX_AGE"] = None
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = env.str("REDIS_URL", default="")
JOB_SILENCE_S = env.float("TIEBREAK_JOB_SILENCE", default=120)
BROKER_FILE = HOME / "broker.sqlite3"

MEDIA_ROOT = HOME / "files"  # never served directly: every download passes a role check
BUCKET = {} if DEMO else bucket_options(env.str("TIEBREAK_STORAGE", default=""))
STORAGE = "tiebreak.hosting.bucket.Bucket" if BUCKET else "tiebreak.disk.DiskStorage"
STORAGES = global_settings.STORAGES | {"default": {"BACKEND": STORAGE, "OPTIONS": BUCKET}}
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

CSRF_FAILURE_VIEW = "tiebreak.urls.csrf_failure"
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "sign-in"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("fa", "فارسی")]
LOCALE_PATHS = [PACKAGE / "locale"]
FORMAT_MODULE_PATH = "tiebreak.locale"
TIME_ZONE = env.str("TIEBREAK_TIME_ZONE", default="UTC")

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "tiebreak.api.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["tiebreak.api.JSONParser"],
    "EXCEPTION_HANDLER": "tiebreak.api.describe_error",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {} if DEBUG else {"()": "tiebreak.hosting.logs.Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain", "level": LOG_LEVEL}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"tiebreak": {"level": LOG_LEVEL}, "django": {"level": "WARNING"}, "django.request": {"level": "ERROR"}},
}
