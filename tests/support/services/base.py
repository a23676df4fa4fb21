"""A loopback HTTP server that can misbehave on request."""

import json
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    body: object


@dataclass
class Reply:
    body: object  # JSON, bytes, or a generator of chunks
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut: bool = False  # hang up half way


class Service:
    def __init__(self):
        self.requests, self.mishaps, self.closed = [], [], threading.Event()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.service = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def use_tls(self, name, folder):
        """With a certificate of its own for `name`. Returns the certificate's file."""
        key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={name}")
        now, day = datetime.now(UTC), timedelta(days=1)
        draft = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
        draft = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
        pem = draft.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM)
        (file := folder / "server.pem").write_bytes(
            pem + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(file)
        self.server.socket = context.wrap_socket(self.server.socket, server_side=True)
        return file

    def close(self):
        self.closed.set()
        self.server.shutdown()
        self.server.server_close()

    def fail(self, path, *replies):
        """The next requests to `path` get these instead: a Reply, "cut", "hang", or None for the true answer."""
        self.mishaps += [(path, reply) for reply in replies]

    def asked(self, path):
        return [request for request in self.requests if request.path.endswith(path)]

    def reply_to(self, request):
        self.requests.append(request)
        mishap = next((each for each in self.mishaps if request.path.endswith(each[0])), None)
        if mishap:
            self.mishaps.remove(mishap)
        match mishap and mishap[1]:
            case None:
                return self.answer(request)
            case "hang":
                reply = self.answer(request)
                self.closed.wait(60)
            case "cut":
                reply = self.answer(request)
            case given:
                return given
        reply.cut = True
        return reply


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        parts = urlsplit(self.path)
        query = {name: values if name.endswith("[]") else values[0] for name, values in parse_qs(parts.query).items()}
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, unquote(parts.path).rstrip("/"), query, self.headers, sent and json.loads(sent))
        reply = self.server.service.reply_to(request)
        self.close_connection = reply.cut
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, str(value))
        if hasattr(reply.body, "__next__"):
            return self.stream(reply.body)
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if reply.cut else body)
        return None

    do_POST = do_GET  # noqa: N815

    def stream(self, chunks):
        """A chunk of None cuts the connection; running out of them closes it cleanly."""
        self.close_connection = True
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for chunk in chunks:
            if chunk is None:
                return
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *args):
        pass
