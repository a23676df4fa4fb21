"""HTTP sessions with time-outs, a size limit, and a guard against addresses on private networks."""

import ipaddress
import logging
import os
import socket
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter

from collection.sources import config
from collection.sources.client import Setback
from tiebreak.errors import Refusal

TIMEOUT_S = (10, 30)  # to connect, and between bytes
LONGEST_REPLY_S = 120
LARGEST_REPLY = 20_000_000
NAT64 = ipaddress.ip_network("64:ff9b::/96")

# These would log keys: tweepy its headers, and urllib3 whole addresses.
logging.getLogger("tweepy").setLevel(logging.ERROR)
logging.getLogger("urllib3").setLevel(logging.ERROR)


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        carried = ipaddress.IPv4Address(ip.packed[-4:]) if ip in NAT64 else ip.ipv4_mapped or ip.sixtofour
        if carried:
            return is_public(str(carried))
        if ip.is_site_local:
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


def public_address(host: str) -> str:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM, flags=socket.AI_ADDRCONFIG)
    except OSError, UnicodeError:
        raise Setback(f"The name {host} cannot be found. Check its spelling and the network.", "network") from None
    addresses = [str(each[4][0]) for each in found]
    if not all(map(is_public, addresses)):
        raise Refusal(f"{host} is on a private network. An admin can allow that: TIEBREAK_ALLOW_PRIVATE_SERVERS=1.")
    return min(addresses, key=lambda address: ":" in address)  # IPv4 if both: only one is tried


class Adapter(HTTPAdapter):
    """Sees every request of a session, redirects included."""

    def __init__(self, service: str, moved: tuple[str, str] | None) -> None:
        super().__init__()
        self.service, self.moved = service, moved

    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> requests.Response:
        if self.moved:
            request.url = str(request.url).replace(*self.moved, 1)
        proxies = requests.utils.get_environ_proxies(str(request.url))
        verify = os.environ.get("REQUESTS_CA_BUNDLE") or True
        try:
            response = super().send(request, options.get("stream", False), TIMEOUT_S, verify, proxies=proxies)
            if not options.get("stream"):
                self._read(response)
        except requests.RequestException as error:  # its text holds the address, and so perhaps a key
            raise Setback(f"{self.service} cannot be reached ({type(error).__name__}).", "network") from None
        return response

    def _read(self, response: requests.Response) -> None:
        body, deadline = bytearray(), time.monotonic() + LONGEST_REPLY_S
        for chunk in response.iter_content(4096):
            body += chunk
            if len(body) > LARGEST_REPLY or time.monotonic() > deadline:
                response.close()
                raise Setback(f"{self.service} sent a reply without end.")
        response._content = bytes(body)


class GuardedAdapter(Adapter):
    """Connects to the very address that it checked, so that a second look-up of the name cannot change it."""

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        names = {"server_hostname": host["host"], "assert_hostname": host["host"]} if host["scheme"] == "https" else {}
        return {**host, "host": public_address(host["host"])}, {**pool, **names}

    def add_headers(self, request: Any, **options: Any) -> None:
        request.headers["Host"] = urlsplit(request.url).netloc.rpartition("@")[2]


def new_session(
    service: str,
    judge: Callable[[requests.Response], None],
    moved: tuple[str, str] | None = None,
    typed_by_user: bool = False,
) -> requests.Session:
    """`judge` sees each reply before the client library does, and raises if it is a failure."""
    session = requests.Session()
    session.trust_env = False  # or it would send passwords from .netrc
    guarded = typed_by_user and not config.flag("ALLOW_PRIVATE_SERVERS")
    for scheme in ("http://", "https://"):
        session.mount(scheme, (GuardedAdapter if guarded else Adapter)(service, moved))
    session.hooks["response"].append(lambda response, **_: None if response.is_redirect else judge(response))
    return session


def json_object(response: requests.Response) -> dict[str, Any]:
    """What an error's body says, if it is JSON at all."""
    try:
        body = response.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}
