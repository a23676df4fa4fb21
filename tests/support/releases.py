"""Reading a release as its users do."""

import json

import pytest


def rows_of(folder, *names):
    files = [folder / "data" / f"{name}.jsonl" for name in names or ("train", "dev", "test")]
    return [json.loads(line) for file in files if file.exists() for line in file.read_bytes().splitlines()]


@pytest.fixture
def load_dataset(tmp_path, monkeypatch):
    """Hugging Face's own, kept off the network and out of the home folder."""
    import datasets
    import huggingface_hub.constants

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "hub")
    return datasets.load_dataset
