"""The YouTube Data API's comment endpoints, as its discovery document describes them."""

import html
from datetime import UTC, datetime, timedelta

from tests.support.services.base import Reply, Service

KEY = "AIza-secret-key"


def error(status, reason, message="It did not work."):
    return Reply({"error": {"code": status, "message": message, "errors": [{"reason": reason}]}}, status)


class YouTube(Service):
    def __init__(self):
        super().__init__()
        self.comments, self.switched_off, self.count = {}, set(), 0

    def comment(self, video, text, parent=None, ago=timedelta(0)):
        self.count += 1
        key = f"{parent}.{self.count}" if parent else f"Ug{self.count:06}"
        snippet = {"videoId": video, "textDisplay": text, "publishedAt": f"{datetime.now(UTC) - ago:%FT%TZ}"}
        snippet |= {"parentId": parent} if parent else {"authorChannelId": {"value": "UC-someone"}}
        self.comments[key] = snippet
        return key

    def answer(self, request):
        query = request.query
        if query.get("key") != KEY:
            return error(400, "badRequest", f"API key not valid: {query.get('key')}")
        if "id" in query:
            return Reply({"items": [{"id": key} for key in query["id"].split(",") if key in self.comments]})
        if request.path.endswith("/comments"):
            return self.page([self.shown(key, query) for key in self.where(parentId=query["parentId"])], query)
        if query["videoId"] in self.switched_off:
            return error(403, "commentsDisabled")
        if not (keys := self.where(videoId=query["videoId"], parentId=None)):
            return error(404, "videoNotFound")
        return self.page([self.thread(key, query) for key in reversed(keys)], query)

    def where(self, **values):
        return [key for key, each in self.comments.items() if all(each.get(name) == values[name] for name in values)]

    def shown(self, key, query):
        text = self.comments[key]["textDisplay"]
        plain = query.get("textFormat") == "plainText"
        return {"id": key, "snippet": self.comments[key] | {"textDisplay": text if plain else html.escape(text)}}

    def thread(self, key, query):
        replies = [reply for reply in self.comments if reply.startswith(f"{key}.")]
        thread = {"id": key, "snippet": {"topLevelComment": self.shown(key, query), "totalReplyCount": len(replies)}}
        return thread | (
            {"replies": {"comments": [self.shown(each, query) for each in replies[:5]]}} if replies else {}
        )

    def page(self, items, query):
        size, ids = min(100, int(query.get("maxResults", 20))), [item["id"] for item in items]
        if "pageToken" in query and query["pageToken"] not in ids:
            return error(400, "invalidPageToken")
        rest = items[ids.index(query["pageToken"]) :] if "pageToken" in query else items
        return Reply({"items": rest[:size]} | ({"nextPageToken": rest[size]["id"]} if rest[size:] else {}))
