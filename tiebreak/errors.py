class Refusal(Exception):
    """A user's mistake. The message names the cause, and pages, the API and commands show it as it is."""


class TooLate(Refusal):
    """The request is sound, but what it would change has been decided."""
