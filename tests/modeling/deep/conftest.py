import pytest

pytest.importorskip("torch", reason="the extra `deep` is not installed")


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    from tests.support.deep import tiny_encoder

    return tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    """Threads that wait for each other crawl when tests run side by side."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
