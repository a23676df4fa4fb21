from tests.support.screen import screen  # noqa: F401
