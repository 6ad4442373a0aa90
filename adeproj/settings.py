"""Settings for both modes. `docs/configuration.md` describes the environment variables."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import django_stubs_ext
import tzlocal
from csp.constants import NONE, SELF

from adeproj import home
from adeproj.core import assets
from adeproj.core.limits import LARGEST_REQUEST

django_stubs_ext.monkeypatch()

ADE_HOME = home.prepare_home()
RPC_SOCKET = home.rpc_socket()
REDIS_URL = os.environ.get("REDIS_URL", "")
PUBLIC_URL = os.environ.get("ADE_PUBLIC_URL", "").rstrip("/")
AGENT_ENV = os.environ.get("ADE_AGENT_ENV", "").replace(",", " ").split()
LOGIN_USERS = os.environ.get("ADE_LOGIN_USERS", "").replace(",", " ").split()
EMAIL_URL = os.environ.get("EMAIL_URL", "").strip()
EMAIL_FROM = os.environ.get("EMAIL_FROM", "").strip()
GITHUB_URL = os.environ.get("GITHUB_URL", "").strip().rstrip("/") or "https://github.com"
GITHUB_TOKEN = os.environ.get("GITHUB_TOKEN", "").strip()
LINEAR_API_URL = os.environ.get("LINEAR_API_URL", "").strip().rstrip("/") or "https://api.linear.app"
LINEAR_LIVE_STATUS = os.environ.get("ADE_LINEAR_LIVE_STATUS_ROUNDTRIP") == "1"
TELEGRAM_API_URL = os.environ.get("TELEGRAM_API_URL", "").strip().rstrip("/") or "https://api.telegram.org"
PUSH_ORIGINS = os.environ.get("ADE_PUSH_ORIGINS", "").replace(",", " ").split()
SANDBOX_PATHS = [Path(path).expanduser() for path in os.environ.get("ADE_SANDBOX_PATHS", "").split(os.pathsep) if path]
EMBEDDING_MODEL = os.environ.get("ADE_EMBEDDING_MODEL") or "Xenova/all-MiniLM-L6-v2"
LEASE_SECONDS = float(os.environ.get("ADE_LEASE_SECONDS", "20"))
HEARTBEAT_SECONDS = float(os.environ.get("ADE_HEARTBEAT_SECONDS", "30"))
WARM_RUNTIMES = int(os.environ.get("ADE_WARM_RUNTIMES", "4"))
WARM_SECONDS = float(os.environ.get("ADE_WARM_SECONDS", "600"))
NOTING_SECONDS = float(os.environ.get("ADE_NOTING_SECONDS", "120"))
PREVIEW_URL = os.environ.get("ADE_PREVIEW_URL", "").strip().rstrip("/")
PREVIEW_IDLE_SECONDS = float(os.environ.get("ADE_PREVIEW_IDLE_SECONDS", "900"))
MOST_PREVIEWS = int(os.environ.get("ADE_PREVIEWS", "4"))

# Security

DEBUG = False
SECRET_KEY = os.environ.get("ADE_SECRET_KEY") or home.secret_key(ADE_HOME)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = []
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS.append(PUBLIC_URL)
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
if PUBLIC_URL.startswith("https:"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
SILENCED_SYSTEM_CHECKS = [
    "axes.W006",  # see AXES_LOCKOUT_PARAMETERS
    "security.W005",  # HSTS for subdomains, and
    "security.W021",  # its preload list, would bind hosts that are not this server's
    "security.W008",  # the proxy redirects to HTTPS. Here that would also redirect loopback, which has none
]
# Cookies ignore ports, so Django's usual names would clash with other apps on this host.
SESSION_COOKIE_NAME = "ade_session"
CSRF_COOKIE_NAME = "ade_csrf"
SESSION_COOKIE_AGE = 90 * 24 * 60 * 60
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        "script-src": [SELF],
        "style-src": [SELF],
        "img-src": [SELF],
        "font-src": [SELF],
        "connect-src": [SELF],
        "manifest-src": [SELF],
        "worker-src": [SELF],
        "form-action": [SELF],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}
AUTH_USER_MODEL = "accounts.User"
LOGIN_URL = "sign-in"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{rule}Validator"}
    for rule in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
# By name, since a guesser may have many addresses. Links and pairing codes still work for a locked name.
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=10)
AXES_RESET_ON_SUCCESS = False  # or a stolen session could pair a browser between guesses. See sync/entry/passwords.py
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "old_password", "new_password1", "new_password2"]
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_CALLABLE = "sync.entry.pages.locked_out"
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False

# Django

INSTALLED_APPS = [
    "unfold.apps.BasicAppConfig",
    "adeproj.app_configs.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "rest_framework",
    "adeproj.app_configs.WiringConfig",
    "adeproj.accounts",
    "adeproj.commands",
    "adeproj.projects",
    "adeproj.walls",
    "adeproj.environments",
    "adeproj.search",
    "adeproj.chat",
    "linear",
    "cto",
    "cto.delegation",
    "cto.orchestration",
    "cto.previews",
    "personalchats",
    "sync",
    "sync.push",
    "sync.telegram",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "sync.entry.sessions.renew_when_seen",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "adeproj.urls"
ASGI_APPLICATION = "adeproj.asgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = tzlocal.get_localzone_name() or "UTC"  # a new project starts in it
USE_I18N = False
DATA_UPLOAD_MAX_MEMORY_SIZE = LARGEST_REQUEST

# A wheel carries the templates inside this package; a checkout has them beside it.
_package = Path(__file__).resolve().parent
_templates = _package / "templates" if (_package / "templates").is_dir() else _package.parent / "templates"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_templates],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATICFILES_DIRS = [_templates / "static"]
STATIC_URL = f"/static/{assets.version_of(STATICFILES_DIRS[0])}/"  # so that browsers may keep our files for good
WHITENOISE_USE_FINDERS = True  # so that there is no collectstatic step
WHITENOISE_MAX_AGE = 0  # the admin's files, which that version does not cover
WHITENOISE_IMMUTABLE_FILE_TEST = rf"^{STATIC_URL}(js|css)/"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "sync.views.bearer.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
}
UNFOLD = {
    "SITE_TITLE": "adeproj",
    "SITE_HEADER": "adeproj",
    "SITE_URL": "/cto",
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": f"{STATIC_URL}favicon.svg"}],
    "SITE_ICON": f"{STATIC_URL}favicon.svg",
    "SCRIPTS": [f"{STATIC_URL}js/admin-keyboard.js"],
    "COLORS": {
        "primary": {  # around the pages' accent, which is 600
            "50": "#f0f1fd",
            "100": "#e3e5fb",
            "200": "#cbcefa",
            "300": "#a6abff",
            "400": "#868cf2",
            "500": "#6a70e8",
            "600": "#4f55d6",
            "700": "#454bc7",
            "800": "#363b9e",
            "900": "#2d3078",
            "950": "#24253d",
        }
    },
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"bodiless": {"()": "adeproj.core.logs.BodilessFormatter"}},
    "filters": {"faults": {"()": "django.utils.log.CallbackFilter", "callback": lambda record: record.exc_info}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "bodiless"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "django.request": {"filters": ["faults"]},  # a 503 from /healthz is an answer, not a fault
        "axes": {"level": "ERROR"},  # its lines say nothing without their arguments, so we log a lockout ourselves
        "adeproj": {"level": "INFO"},
    },
}

# The two modes

DATABASES: dict[str, Any]
if _database_url := os.environ.get("DATABASE_URL"):
    DATABASES = {"default": dj_database_url.parse(_database_url, conn_health_checks=True)}
    DATABASES["default"].setdefault("OPTIONS", {})["pool"] = {"min_size": 1, "max_size": 16}
else:
    DATABASES = {
        "default": {
            "ENGINE": "adeproj.overrides.sqlite",
            "NAME": home.sqlite_file(ADE_HOME),
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON",
                "transaction_mode": "IMMEDIATE",  # a deferred reader that starts to write fails instead of waiting
                "timeout": 20,
            },
        }
    }

CHANNEL_LAYERS: dict[str, Any]
if REDIS_URL:
    CELERY_BROKER_URL = REDIS_URL
    CELERY_WORKER_DISABLE_PREFETCH = True  # or a full worker hoards turns while another idles
    # The core Redis layer silently drops bursts. redis-py's default timeout would end idle subscriptions.
    CHANNEL_LAYERS = {
        "default": {
            "BACKEND": "adeproj.overrides.redis_layer.BatchingChannelLayer",
            "CONFIG": {"hosts": [{"address": REDIS_URL, "socket_timeout": None, "max_connections": 1000}]},
        }
    }
else:
    CELERY_BROKER_URL = "localhost"
    CELERY_BROKER_TRANSPORT = "adeproj.overrides.memory_broker:Transport"
    CHANNEL_LAYERS = {"default": {"BACKEND": "adeproj.overrides.channel_layer.ThreadSafeChannelLayer"}}

CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False  # the sweeper enqueues again whatever the broker missed
CELERY_WORKER_POOL = "threads"
CELERY_WORKER_CONCURRENCY = 256  # a thread only waits for its turn, which runs on the shared loop
CELERY_WORKER_DIRECT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
