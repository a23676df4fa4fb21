class Refusal(Exception):
    """A user's mistake. The message names the cause, and pages, the API and commands show it as it is."""


class TooLate(Refusal):
    """The request is sound, but what it would change has been decided."""


def needs_extra(what: str, extra: str) -> str:
    install = f"pip install --editable '.[{extra}]'"
    return f"{what} needs the extra `{extra}`. In Tiebreak's folder and environment, run `{install}`, then restart."
