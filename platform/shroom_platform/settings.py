"""Django's settings. Every variable read here is described in docs/reference/settings.md."""

import re
from pathlib import Path
from urllib.parse import urlsplit

import environ

from shroom_platform.common.environment import (
    database,
    identity_providers,
    mail_server,
    names,
    number,
    stored_secret,
    text,
)
from shroom_scoring import Limits
from shroom_scoring.problems import refusal
from shroom_worker.transport.environment import data_dir

DATA_DIR = data_dir()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

LIMITS = Limits.from_environment()
IMAGE_MB = number("SHROOM_MAX_IMAGE_MB", 20)
IMAGES_MB = number("SHROOM_MAX_IMAGES_MB", 20_000)
JOB_SECONDS = number("SHROOM_JOB_SECONDS", 30)
IDLE_SECONDS = number("SHROOM_IDLE_SECONDS", 60)
UPLOADS_PER_MINUTE = number("SHROOM_UPLOADS_PER_MINUTE", 60)

SECRET_KEY = text("SHROOM_SECRET_KEY") or stored_secret(DATA_DIR / "secret-key")
DEBUG = environ.Env().bool("SHROOM_DEBUG", False)

SITE_URL = text("SHROOM_SITE_URL").rstrip("/")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *names("SHROOM_ALLOWED_HOSTS")]
if SITE_URL:
    if not re.fullmatch(r"https?://[^/\s]+", SITE_URL):
        raise refusal(
            "setting", "SHROOM_SITE_URL must be like https://shroom.example.org, with no path."
        )
    ALLOWED_HOSTS.append(urlsplit(SITE_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
_is_behind_tls = SITE_URL.startswith("https:")
ALLAUTH_TRUSTED_PROXY_COUNT = number("SHROOM_PROXIES", 1 if _is_behind_tls else 0, least=0)
if _is_behind_tls:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # HSTS for subdomains, and preloading it, would bind sites that aren't ours.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

if text("DATABASE_URL"):
    _database = database("DATABASE_URL")
else:
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "shroom.sqlite3"}
if _database["ENGINE"].endswith("sqlite3"):
    _database["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        "transaction_mode": "IMMEDIATE",  # else a reader that turns writer fails without waiting
        "timeout": 120,  # an upload that came in time waits rather than fails
    }
else:
    _database["OPTIONS"] = {"connect_timeout": 5, **_database.get("OPTIONS", {})}
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
CACHES = {
    "default": {  # allauth counts attempts here, so that its limits hold across processes
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "shroom_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

SOCIALACCOUNT_PROVIDERS = identity_providers()
SOCIALACCOUNT_AUTO_SIGNUP = False  # people pick their name, and see the privacy notice
SOCIALACCOUNT_EMAIL_AUTHENTICATION = False  # an address alone never opens an account

INSTALLED_APPS = [
    "shroom_platform.web",
    "shroom_platform.accounts",
    "shroom_platform.competitions",
    "shroom_platform.audit",
    "shroom_platform.mail",
    "shroom_platform.teams",
    "shroom_platform.datasets",
    "shroom_platform.datasets.images",
    "shroom_platform.submissions",
    "shroom_platform.baselines",
    "shroom_platform.boards",
    "shroom_platform.operations",
    "shroom_platform.reports",
    "shroom_platform.annotation",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    *(f"allauth.socialaccount.providers.{name}" for name in SOCIALACCOUNT_PROVIDERS),
    "django_htmx",
    "ninja",  # listed so that the API docs use its own scripts, not a CDN's
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "shroom_platform.web.middleware.restrict_content",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "shroom_platform.web.middleware.log_requests",
    "shroom_platform.web.middleware.limit_requests",
    "shroom_platform.web.middleware.redirect_whole_page",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "shroom_platform.web.middleware.apply_preview",
    "django.contrib.messages.middleware.MessageMiddleware",
    "shroom_platform.web.sessions.keep_unsent_forms",
    "shroom_platform.web.repeats.act_once",
    "shroom_platform.web.plans.ConfirmationMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
ROOT_URLCONF = "shroom_platform.web.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": sorted(Path(__file__).parent.glob("web/*/templates")),
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "shroom_platform.web.templatetags.shroom",
            ],
        },
    }
]
FORM_RENDERER = "shroom_platform.web.forms.Renderer"

STATIC_URL = "static/"
WHITENOISE_USE_FINDERS = True  # served from the packages, so there is nothing to collect

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
CSRF_FAILURE_VIEW = "shroom_platform.web.errors.forbidden"
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_LOGIN_METHODS = {"username", "email"}
ACCOUNT_SIGNUP_FIELDS = ["username*", "email*", "password1*", "password2*"]
ACCOUNT_ADAPTER = "shroom_platform.web.accounts.adapter.Adapter"
ACCOUNT_PREVENT_ENUMERATION = False  # it depends on email, which a site may not have
ACCOUNT_SESSION_REMEMBER = True
_failed_logins = number("SHROOM_FAILED_LOGINS", 5)
ACCOUNT_RATE_LIMITS = {  # the limits per IP address leave room for a lab that shares one
    "login": f"{24 * _failed_logins}/m/ip",
    "login_failed": f"{_failed_logins}/5m/key,{10 * _failed_logins}/5m/ip",
    "signup": f"{number('SHROOM_SIGNUPS_PER_HOUR', 30)}/h/ip",
}

SENDS_EMAIL = bool(text("SHROOM_EMAIL_URL"))
if SENDS_EMAIL:
    vars().update(mail_server("SHROOM_EMAIL_URL"))
EMAIL_BACKEND = "shroom_platform.mail.tasks.JobBackend"
EMAIL_TIMEOUT = JOB_SECONDS / 3
DEFAULT_FROM_EMAIL = (
    text("SHROOM_EMAIL_FROM") or f"shroom@{urlsplit(SITE_URL).hostname or 'localhost'}"
)
ACCOUNT_EMAIL_VERIFICATION = "mandatory" if SENDS_EMAIL else "none"
ACCOUNT_LOGIN_ON_EMAIL_CONFIRMATION = True
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False

TIME_ZONE = "UTC"
USE_I18N = False

LOGGING_CONFIG = None  # the commands call `set_up_logging`, as workers without Django do
