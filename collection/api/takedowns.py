from datetime import datetime

from collection.takedown_requests import Request, describe_takedown, find_posts, request_takedown
from tiebreak.api.fields import like_options, text
from tiebreak.api.routes import PAGING, Call, Json, Routes, page_of
from tiebreak.projects.access import Can

routes = Routes("Takedowns")
WHICH = like_options(Request)
TAKEDOWN: Json = {"id": int, "at": datetime, "posts": int, "authors": int, "reason": str}
TAKEDOWN |= {"still_up": int, "finished": bool}
FOUND = {"posts": int, "named": int, "by_authors": int, "copies": int, "already": int, "unknown": [str]}


@routes.get("takedowns/", Can.GOVERN, PAGING, page_of(TAKEDOWN))
def list_takedowns(call: Call) -> Json:
    """List the takedowns, newest first."""
    return call.page(call.project.takedowns.select_related("job"), describe_takedown, newest_first=True)


@routes.post("takedowns/preview/", Can.GOVERN, WHICH, FOUND)
def preview_takedown(call: Call) -> Json:
    """Count what a takedown would remove.

    It changes nothing, and is a POST only to keep authors' names out of addresses.
    """
    return find_posts(call.project, Request(**call.asked)).describe()


@routes.post(
    "takedowns/", Can.GOVERN, WHICH | {"reason": text(default="")}, TAKEDOWN | {"unknown": [str], "job": Json}, 202
)
def take_down(call: Call) -> Json:
    """Remove the texts of posts, by id or by author. This cannot be undone.

    `with_authors` adds all else by the authors of those ids. `unknown` lists what matched nothing.
    """
    reason = call.asked.pop("reason")
    unknown = find_posts(call.project, which := Request(**call.asked)).unknown
    takedown = request_takedown(call.project, which, reason, call.user)
    return describe_takedown(takedown) | {"unknown": unknown, "job": takedown.job and call.describe_job(takedown.job)}


urlpatterns = routes.patterns()
