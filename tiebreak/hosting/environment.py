"""Reads the settings that have parts. A mistake ends the program in one line, which never repeats a secret."""

import re
import sys
from importlib.util import find_spec
from typing import Any
from urllib.parse import parse_qsl, unquote

from tiebreak.errors import needs_extra

PUBLIC_URL = re.compile(r"(https?)://([a-z0-9.-]+|\[[0-9a-f:]+\])(?::(\d+))?/*")
S3_URL = re.compile(r"s3://(?:([^:@/]+):([^@]+)@)?([\w.-]+)(?:/([^?@]*))?(?:\?(.*))?")
USUAL_PORTS = {"http": "80", "https": "443"}


def public_url(typed: str) -> str:
    """As a browser gives it in its Origin header."""
    if not typed.strip():
        return ""
    if not (match := PUBLIC_URL.fullmatch(typed.strip().lower())):
        sys.exit("TIEBREAK_URL must be an address with no path, such as https://tiebreak.example.org.")
    scheme, host, port = match.groups()
    return f"{scheme}://{host}" + (f":{port}" if port and port != USUAL_PORTS[scheme] else "")


def bucket_options(typed: str) -> dict[str, Any]:
    """For django-storages; nothing if files stay in the data folder."""
    if not typed.strip():
        return {}
    match = S3_URL.fullmatch(typed.strip())
    query = dict(parse_qsl(match[5] or "")) if match else {}
    if (
        not match
        or query.keys() - {"endpoint", "region"}
        or not re.match("https?://.", query.get("endpoint", "http://s"))
    ):
        sys.exit("TIEBREAK_STORAGE must look like s3://KEY:SECRET@BUCKET/FOLDER?endpoint=https://HOST&region=REGION.")
    if not find_spec("storages"):
        sys.exit(needs_extra("TIEBREAK_STORAGE", "s3"))
    key, secret, bucket, folder, _ = match.groups()
    options = {
        "bucket_name": bucket,
        "location": (folder or "").strip("/"),
        "endpoint_url": query.get("endpoint"),
        "region_name": query.get("region"),
    }
    return options | (
        {"access_key": unquote(key), "secret_key": unquote(secret), "security_token": None} if key else {}
    )


def log_level(typed: str) -> str:
    if (level := typed.strip().upper() or "WARNING") not in ("INFO", "WARNING", "ERROR"):
        sys.exit("TIEBREAK_LOG_LEVEL must be info, warning or error.")
    return level
