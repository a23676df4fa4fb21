"""Each test process gets an empty data folder. TEST_DATABASE_URL and TEST_REDIS_URL choose real servers."""

import atexit
import os
import shutil
import tempfile

os.environ["TIEBREAK_HOME"] = tempfile.mkdtemp(prefix="tiebreak-test-")
atexit.register(shutil.rmtree, os.environ["TIEBREAK_HOME"], ignore_errors=True)
for name in ("DATABASE_URL", "REDIS_URL", "TIEBREAK_URL", "TIEBREAK_STORAGE"):
    os.environ[name] = os.environ.get(f"TEST_{name}", "")  # never the developer's own
for name in ("BLUESKY", "YOUTUBE", "X"):
    os.environ[f"TIEBREAK_{name}_URL"] = "none"  # not an address, so no test can reach a live service

from tiebreak.settings import *  # noqa: E402, F403
from tiebreak.settings import DATABASES, HOME  # noqa: E402

if not os.environ["DATABASE_URL"]:
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}  # a file, so that threads really compete
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
