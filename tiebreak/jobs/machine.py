import socket
import uuid
from contextlib import suppress
from pathlib import Path

from xxhash import xxh32_hexdigest


def this_machine() -> str:
    """Equal only for processes that see each other's ids. Two machines or containers may well share a host name."""
    host = socket.gethostname().replace(" ", "-")[:100]
    with suppress(OSError):  # only Linux has these, and containers
        boot, namespace = Path("/proc/sys/kernel/random/boot_id").read_text(), Path("/proc/self/ns/pid").readlink()
        return f"{host}/{xxh32_hexdigest(f'{boot}{namespace}'.encode())}"
    return f"{host}/{uuid.getnode():x}"
