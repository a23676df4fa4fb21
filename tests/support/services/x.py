"""X API v2, as its documentation describes it."""

import html
import json
import re
import time
from collections import deque
from datetime import UTC, datetime, timedelta
from itertools import count

from tests.support.services.base import Reply, Service

TOKEN = "AAAA-secret-bearer"
PROBLEMS = "https://api.x.com/2/problems/"


def problem(status, title, kind="", **more):
    body = {"title": title, "detail": title, "status": status, "type": PROBLEMS + kind if kind else "about:blank"}
    return Reply(body | more.pop("body", {}), status, more.pop("headers", {}))


def invalid(message):
    return problem(400, "Invalid Request", "invalid-request", body={"errors": [{"message": message}]})


def time_of(post_id):
    return datetime.fromtimestamp(((int(post_id) >> 22) + 1288834974657) / 1000, UTC)


class X(Service):
    def __init__(self):
        super().__init__()
        self.posts, self.protected, self.rules = {}, set(), {}
        self.billed = set()  # a post is billed once a day
        self.feed = deque()  # for the stream: posts, raw lines, "cut" or "close"
        self.listening = 0
        self.numbers = count(1)

    def post(self, text, lang="en", ago=timedelta(minutes=10), retweets=None, quotes=None, edits=None):
        when = datetime.now(UTC) - ago
        key = str((int(when.timestamp() * 1000) - 1288834974657) << 22 | next(self.numbers))
        post = {"id": key, "text": html.escape(text[:280], quote=False), "lang": lang, "author_id": "4242"}
        post |= {"created_at": f"{when:%Y-%m-%dT%H:%M:%S}.000Z", "edit_history_tweet_ids": [key]}
        if len(text) > 280:
            post["note_tweet"] = {"text": html.escape(text, quote=False)}
        if retweets:
            post["text"] = f"RT @someone: {retweets['text'][:120]}…"
        if other := retweets or quotes:
            post["referenced_tweets"] = [{"type": "retweeted" if retweets else "quoted", "id": other["id"]}]
        if edits:
            edits["edit_history_tweet_ids"] = post["edit_history_tweet_ids"] = [edits["id"], key]
        self.posts[key] = post
        return post

    def answer(self, request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return problem(401, "Unauthorized")
        route = request.path.removeprefix("/2/tweets")
        if route == "/counts/recent":
            return Reply({"data": [], "meta": {"total_tweet_count": len(self.matching(request.query["query"]))}})
        if route == "/search/stream/rules":
            return self.change_rules(request) if request.body else self.list_rules()
        if route == "/search/stream" and not self.rules:
            return problem(409, "ConnectionException", "streaming-connection")
        if route.endswith("/stream"):
            return Reply(self.stream(request.query, filtered="search" in route))
        return self.search(request.query, route == "/search/all") if route else self.look_up(request.query)

    def payload(self, posts, query):
        """Only the fields that were asked for."""
        renamed = "post.fields" in query
        asked = query.get("post.fields" if renamed else "tweet.fields", "").replace("_post", "_tweet")
        fields = {"id", "text", "edit_history_tweet_ids", *asked.split(",")}

        def shown(some):
            self.billed |= {post["id"] for post in some}
            return [
                {name.replace("tweet", "post") if renamed else name: post[name] for name in fields & post.keys()}
                for post in some
            ]

        referenced = {each["id"] for post in posts for each in post.get("referenced_tweets", ())}
        body = {"data": shown(posts)} if posts else {}
        if referenced and query.get("expansions") in ("referenced_tweets.id", "referenced_posts.id"):
            body["includes"] = {"posts" if renamed else "tweets": shown([self.posts[key] for key in referenced])}
        return body

    def matching(self, query, posts=None):
        language = re.search(r"lang:(\w+)", query)
        terms = [a or b for a, b in re.findall(r'"([^"]+)"|([^\s()]+)', re.sub(r"\S+:\S+| OR ", " ", query))]
        return [
            post
            for post in posts or self.posts.values()
            if any(f" {term} " in f" {post['text'].lower()} " for term in terms)
            and (not language or post["lang"] == language[1])
            and not ("-is:retweet" in query and post["text"].startswith("RT @"))
        ]

    def search(self, query, archive):
        now, size = datetime.now(UTC), int(query.get("max_results", 10))
        oldest = now - timedelta(days=30 if archive else 7)
        start = datetime.fromisoformat(query["start_time"]) if "start_time" in query else oldest
        start = time_of(query["since_id"]) if "since_id" in query else start
        end = datetime.fromisoformat(query["end_time"]) if "end_time" in query else now - timedelta(seconds=10)
        if len(query["query"]) > (1024 if archive else 512) or not 10 <= size <= (500 if archive else 100):
            return invalid("The query or max_results is out of range.")
        if end > now - timedelta(seconds=10) or (not archive and min(start, end) < oldest):
            return invalid("The period is out of range.")
        below, above = int(query.get("next_token", 2**63)), int(query.get("since_id", 0))
        found = [post for post in self.matching(query["query"]) if above < int(post["id"]) < below]
        found = sorted(
            (post for post in found if start <= time_of(post["id"]) < end), key=lambda post: -int(post["id"])
        )
        page = found[:size]
        meta = {"result_count": len(page)} | ({"newest_id": page[0]["id"], "oldest_id": page[-1]["id"]} if page else {})
        return Reply(
            self.payload(page, query) | {"meta": meta | ({"next_token": page[-1]["id"]} if found[size:] else {})}
        )

    def look_up(self, query):
        ids = query["ids"].split(",")
        if len(ids) > 100 or not all(re.fullmatch(r"[0-9]{1,19}", key) for key in ids):
            return invalid("The ids are not valid.")
        kinds = {key: "resource-not-found" for key in ids if key not in self.posts}
        kinds |= {key: "not-authorized-for-resource" for key in ids if key in self.protected}
        errors = [
            {"value": key, "resource_id": key, "resource_type": "tweet", "parameter": "ids", "type": PROBLEMS + kind}
            for key, kind in kinds.items()
        ]
        body = self.payload([self.posts[key] for key in ids if key not in kinds], query)
        return Reply(body | ({"errors": errors} if errors else {}))

    def add_rule(self, **rule):
        key = str(next(self.numbers))
        self.rules[key] = rule | {"id": key}

    def list_rules(self):
        return Reply(({"data": list(self.rules.values())} if self.rules else {}) | {"meta": {}})

    def change_rules(self, request):
        added = request.body.get("add", [])
        taken = {rule["value"] for rule in self.rules.values()}
        errors = [{"value": rule["value"], "title": "DuplicateRule"} for rule in added if rule["value"] in taken]
        errors += [
            {"value": rule["value"], "title": "UnprocessableEntity", "details": ["Rules must contain a keyword."]}
            for rule in added
            if len(rule["value"]) > 1024 or all(":" in word for word in rule["value"].split())
        ]
        if not errors and "dry_run" not in request.query:
            for key in request.body.get("delete", {}).get("ids", ()):
                self.rules.pop(key, None)
            for rule in added:
                self.add_rule(**rule)
        return Reply({"meta": {}} | ({"errors": errors} if errors else {}))

    def stream(self, query, filtered):
        self.listening += 1
        try:
            while not self.closed.is_set():
                event = self.feed.popleft() if self.feed else time.sleep(0.02) or b"\r\n"
                if event == "close":
                    return
                if not isinstance(event, dict):
                    yield None if event == "cut" else event
                    continue
                rules = [rule for rule in list(self.rules.values()) if self.matching(rule["value"], [event])]
                if rules or not filtered:
                    line = self.payload([event], query)
                    line["data"] = line["data"][0]
                    matched = [{name: rule[name] for name in rule.keys() - {"value"}} for rule in rules]
                    yield json.dumps(line | ({"matching_rules": matched} if filtered else {})).encode() + b"\r\n"
        finally:
            self.listening -= 1
