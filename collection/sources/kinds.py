"""The kinds of source. A client, and the library under it, is imported only when it is used."""

from typing import NamedTuple

from django.utils.module_loading import import_string

from collection.models import Source
from collection.sources.client import Client


class About(NamedTuple):
    client: str
    summary: str


KINDS = {
    "bluesky": About("bluesky.Bluesky", "Every new post, as it is written. Free, and needs no key."),
    "mastodon": About("mastodon.Mastodon", "A server's public timeline, or some hashtags. Free."),
    "youtube": About("youtube.YouTube", "Comments and replies under a list of videos. Needs a free key."),
    "x-search": About("x_search.XSearch", "The last seven days. X bills for each post."),
    "x-archive": About("x_search.XSearch", "Any period since 2006. X bills for each post."),
    "x-stream": About("x_stream.XStream", "New posts that match your rules. X bills for each post."),
    "x-sample": About("x_stream.XStream", "One in a hundred of all new posts. For Enterprise accounts."),
    "x-lookup": About("x.XLookup", "Restores a dataset that was shared as ids. X bills for each post."),
}


def client_for(source: Source) -> Client:
    client: Client = import_string(f"collection.sources.{KINDS[source.kind].client}")(source)
    return client
