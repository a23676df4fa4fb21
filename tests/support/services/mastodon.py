"""A Mastodon server, as its documentation describes it."""

from tests.support.services.base import Reply, Service

TOKEN = "secret-mastodon-token"


class Mastodon(Service):
    def __init__(self):
        super().__init__()
        self.statuses, self.access, self.count = {}, "public", 0

    def post(self, text, language="en", tag=None, **more):
        self.count += 1
        key = str(110_000_000_000_000_000 + self.count)
        self.statuses[key] = {
            "id": key,
            "uri": f"https://example.org/users/someone/statuses/{self.count}",
            "created_at": "2026-12-30T10:00:00.000Z",
            "content": f"<p>{text}</p>",
            "spoiler_text": "",
            "language": language,
            "reblog": None,
            "tags": [{"name": tag}] if tag else [],
            "account": {"id": "1", "acct": "someone", "uri": "https://example.org/users/someone", "noindex": False},
        } | more
        return self.statuses[key]

    def answer(self, request):
        token = request.headers["Authorization"]
        if token not in (None, f"Bearer {TOKEN}"):
            return Reply({"error": "The access token is invalid"}, 401)
        if request.path == "/api/v2/instance":
            feeds = {"local": self.access, "remote": self.access}
            access = dict.fromkeys(("live_feeds", "hashtag_feeds", "trending_link_feeds"), feeds)
            return Reply(
                {"version": "4.5.0", "api_versions": {"mastodon": 7}, "configuration": {"timelines_access": access}}
            )
        if request.path == "/api/v1/statuses":
            if len(request.query["id[]"]) > 20:
                return Reply({"error": "Too many ids"}, 422)
            return Reply([self.statuses[key] for key in request.query["id[]"] if key in self.statuses])
        if not request.path.startswith("/api/v1/timelines/"):
            return Reply({"error": "Not found"}, 404)
        if self.access == "authenticated" and not token:
            return Reply({"error": "This method requires an authenticated user"}, 401)
        return Reply([]) if self.access == "disabled" else self.timeline(request)

    def timeline(self, request):
        query, tag = request.query, request.path.partition("/tag/")[2]
        found = [
            status
            for key, status in list(self.statuses.items())
            if query.get("min_id", "") < key < query.get("max_id", "9") and (not tag or {"name": tag} in status["tags"])
        ]
        size = min(40, int(query.get("limit", 20)))
        page = (found[:size] if "min_id" in query else found[-size:])[::-1]
        if not page:
            return Reply([])
        here = f"{self.url}/api/v1/timelines/public"
        links = f'<{here}?max_id={page[-1]["id"]}>; rel="next", <{here}?min_id={page[0]["id"]}>; rel="prev"'
        return Reply(page, headers={"Link": links, "X-RateLimit-Limit": 300, "X-RateLimit-Remaining": 299})
