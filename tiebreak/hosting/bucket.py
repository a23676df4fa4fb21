"""S3 storage that behaves as a folder does: it never overwrites, and it fails with an OSError."""

import errno
from collections.abc import Callable
from functools import wraps
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage


def _failing_plainly(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        try:
            return method(*args, **kwargs)
        except ClientError as error:
            cause = error.response.get("Error", {}).get("Code")
            if cause in ("404", "NoSuchKey"):
                raise FileNotFoundError(errno.ENOENT, "The bucket has no such file") from None
            raise OSError(errno.EIO, f"The bucket in TIEBREAK_STORAGE refused ({cause})") from None
        except (BotoCoreError, Boto3Error) as error:
            raise OSError(
                errno.EIO, f"The bucket in TIEBREAK_STORAGE is out of reach ({type(error).__name__})"
            ) from None

    return wrapper


class Bucket(S3Storage):  # type: ignore[misc]
    file_overwrite = False
    max_memory_size = 8 << 20  # a larger download waits on disk
    object_parameters = {"ContentType": "application/octet-stream"}  # or some servers unpack a .gz file on its way
    client_config = Config(
        connect_timeout=5,
        retries={"mode": "standard"},
        request_checksum_calculation="when_required",  # several S3-compatible servers reject the newer checksums
    )

    _open = _failing_plainly(S3Storage._open)
    _save = _failing_plainly(S3Storage._save)
    delete = _failing_plainly(S3Storage.delete)
    exists = _failing_plainly(S3Storage.exists)
    get_modified_time = _failing_plainly(S3Storage.get_modified_time)
    listdir = _failing_plainly(S3Storage.listdir)
    size = _failing_plainly(S3Storage.size)
