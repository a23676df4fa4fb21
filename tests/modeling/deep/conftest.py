import pytest

pytest.importorskip("torch", reason="the extra `deep` is not installed")
constants = pytest.importorskip("huggingface_hub.constants")


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    from tests.support.deep import tiny_encoder

    return tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    """Threads that wait for each other crawl when tests run side by side."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def bounded_hub_timeout(monkeypatch):
    """An environment may ask for years, and the hub's HTTP client overflows above 24 days."""
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", min(constants.HF_HUB_ETAG_TIMEOUT, 300))
