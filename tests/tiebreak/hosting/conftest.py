import secrets

import pytest

from annotation.importing import uploads
from tests.support.machines import NO_LOOKING, s3_server
from tests.support.servers import Postgres
from tiebreak.hosting.environment import bucket_options


@pytest.fixture(scope="session")
def own_postgres():
    with Postgres() as postgres:
        yield postgres


@pytest.fixture(scope="session")
def s3():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in NO_LOOKING.items():
            patch.setenv(name, value)
        with s3_server() as url:
            yield url


@pytest.fixture
def bucket_url(s3):
    return s3.replace("/files?", f"/{secrets.token_hex(4)}?")


@pytest.fixture
def bucket(settings, bucket_url):
    """This process keeps its files in S3."""
    uploads._discard_old_uploads.cache_clear()  # with a bucket it looks only now and then
    settings.BUCKET = bucket_options(bucket_url)
    storage = {"BACKEND": "tiebreak.hosting.bucket.Bucket", "OPTIONS": settings.BUCKET}
    settings.STORAGES = settings.STORAGES | {"default": storage}
