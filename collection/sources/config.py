"""What an admin can set in the environment; docs/sources.md lists it. Service addresses never come from a form."""

import environ

DEFAULTS: dict[str, str | int | float | bool] = {
    "BLUESKY_URL": "wss://jetstream.us-east.bsky.network",
    "MASTODON_SERVER": "",
    "MASTODON_TOKEN": "",
    "YOUTUBE_URL": "https://youtube.googleapis.com",
    "YOUTUBE_KEY": "",
    "X_URL": "https://api.x.com",
    "X_TOKEN": "",
    "X_PRICE": 0.005,
    "X_NAMES": "tweet",
    "X_QUERY_LENGTH": 512,
    "X_ARCHIVE_QUERY_LENGTH": 1024,
    "X_RULE_LENGTH": 1024,
    "X_RULES": 1000,
    "ALLOW_PRIVATE_SERVERS": False,
}


def text(name: str) -> str:
    return str(environ.Env().str(f"TIEBREAK_{name}", default="").strip() or DEFAULTS[name])


def flag(name: str) -> bool:
    return bool(environ.Env.parse_value(text(name), bool))


def x_price() -> float:
    return float(text("X_PRICE"))
