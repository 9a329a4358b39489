"""The real settings, on a throwaway folder and never on a real site's database or broker.

With TEST_DATABASE=postgresql, the platform's tests use a throwaway PostgreSQL in place of SQLite.
"""

import atexit
import os
import shutil
import tempfile

from tests.harness.services import shared_postgres

for _name in list(os.environ):
    if _name in ("DATABASE_URL", "REDIS_URL") or (
        _name.startswith("SHROOM_") and _name != "SHROOM_CORPUS"
    ):
        del os.environ[_name]
os.environ["SHROOM_DATA_DIR"] = tempfile.mkdtemp(prefix="shroom-tests-")
os.environ["SHROOM_SCORE_CACHE_MB"] = "0"  # or a model might not run at all
atexit.register(shutil.rmtree, os.environ["SHROOM_DATA_DIR"], ignore_errors=True)
if os.environ.get("TEST_DATABASE") == "postgresql":
    os.environ["DATABASE_URL"] = shared_postgres().new_database()

from shroom_platform.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or every test client would first list all the static files
