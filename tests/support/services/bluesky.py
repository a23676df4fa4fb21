"""Jetstream version 2, as its lexicon describes it."""

import json
import logging
import socket
import threading
import time
from bisect import bisect_left
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

NAME = "network.bsky.jetstream.subscribeEvents"
POSTS = "app.bsky.feed.post"
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

QUIET = logging.getLogger("jetstream")
QUIET.disabled = True


class Jetstream:
    """Events that wait when the first client comes count as live. Later clients need a cursor to see the past."""

    def __init__(self):
        self.times, self.frames, self.queries = [], [], []
        self.refusals = []  # statuses for the next handshakes
        self.mishaps = {}  # by the number of the event that they come before: "cut", "close", or a frame
        self.sent, self.floor = 0, 0  # nothing before the event `floor` can be replayed
        self.closed = threading.Event()
        self.server = serve(
            self.send_events, "127.0.0.1", 0, process_request=self.greet, ping_interval=0.5, logger=QUIET
        )
        self.url = f"ws://127.0.0.1:{self.server.socket.getsockname()[1]}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def close(self):
        self.closed.set()
        self.server.shutdown()

    def event(self, kind, did, **payload):
        micros = max(time.time_ns() // 1000, self.times[-1] + 1 if self.times else 0)
        when = f"{EPOCH + timedelta(microseconds=micros):%FT%T.%fZ}"
        payload |= {"$type": f"{NAME}#{kind}", "did": did, "seq": len(self.frames) + 1, "time": when}
        self.times.append(micros)
        self.frames.append(json.dumps({"$type": "message", "payload": payload}))

    def post(self, text, langs=("en",), did="did:plc:someone", rkey=None, **more):
        rkey = rkey or f"3k{len(self.frames):011}"
        record = {"$type": POSTS, "text": text, "createdAt": "2026-12-30T10:00:00.000Z"} | more
        record |= {"langs": list(langs)} if langs else {}
        self.event("commit", did, operation="create", collection=POSTS, rkey=rkey, cid="bafyrei", record=record)
        return f"at://{did}/{POSTS}/{rkey}"

    def delete(self, uri):
        did, collection, rkey = uri.removeprefix("at://").split("/")
        self.event("commit", did, operation="delete", collection=collection, rkey=rkey)

    def account(self, did, status):
        self.event("account", did, account={"did": did, "active": False, "status": status})

    def greet(self, connection, request):
        parts = urlsplit(request.path)
        connection.query = {name: values[0] for name, values in parse_qs(parts.query).items()}
        self.queries.append(connection.query)
        if parts.path != f"/xrpc/{NAME}" or connection.query.get("collections") != POSTS:
            return connection.respond(400, '{"error": "InvalidRequest"}')
        return connection.respond(self.refusals.pop(0), "") if self.refusals else None

    def send_events(self, connection):
        cursor = connection.query.get("cursor")
        place = bisect_left(self.times, int(cursor)) if cursor else self.sent
        with suppress(ConnectionClosed):
            if place < self.floor:
                place = self.floor
                info = {"$type": f"{NAME}#info", "name": "OutdatedCursor"}
                connection.send(json.dumps({"$type": "message", "payload": info}))
            while not self.closed.is_set() and connection.close_code is None:
                if place == len(self.frames):
                    time.sleep(0.005)
                elif (mishap := self.mishaps.pop(place, None)) == "cut":
                    connection.socket.shutdown(socket.SHUT_RDWR)
                    return
                elif mishap == "close":
                    return
                elif mishap:
                    connection.send(mishap)
                    if "ConsumerTooSlow" in mishap:
                        return
                else:
                    connection.send(self.frames[place])
                    place += 1
                    self.sent = max(self.sent, place)
