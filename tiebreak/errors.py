class Refusal(Exception):
    """A user's mistake. The message names the cause, and pages, the API and commands show it as it is."""
