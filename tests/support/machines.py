"""Processes that stand for other machines or containers, and an S3 server on loopback."""

import os
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.support.instance import Instance

ROOT = Path(__file__).parents[2]
# With credentials given, boto looks for no others. These make sure.
NO_LOOKING = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.devnull, "NO_PROXY": "127.0.0.1"}


def machine(folder, database_url="", redis_url="", **environment):
    """An instance with a data folder of its own."""
    folder.mkdir()
    instance = Instance(folder, database_url, redis_url)
    instance.environment |= NO_LOOKING | {"PYTHONPATH": str(ROOT)} | environment
    return instance


def refusal(instance, *words):
    done = instance.attempt(*words)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1), done.stderr
    return done.stderr


class Background(ExitStack):
    def start(self, instance, words, name="process"):
        """Returns the process, whose `log` is a file."""
        log = instance.folder / f"{name}.log"
        with log.open("ab") as out:
            process = subprocess.Popen(
                words, env=instance.environment, cwd=instance.folder, stdout=out, stderr=out, start_new_session=True
            )
        self.callback(_kill, process)
        process.log = log
        return process


def _kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextmanager
def s3_server():
    """Yields a value for TIEBREAK_STORAGE."""
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        keys = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy/secret+1"}
        boto3.client("s3", "us-east-1", endpoint_url=endpoint, **keys).create_bucket(Bucket="team")
        yield f"s3://dummy:dummy/secret+1@team/files?endpoint={endpoint}&region=us-east-1"
    finally:
        server.stop()
