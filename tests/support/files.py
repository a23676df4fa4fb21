"""Writing files to import, and looking at what an import left."""

import json

from annotation.models import Annotator, Item, Vote
from collection.models import Amendment, Origin, Post


def write(folder, name, content):
    """`content` is bytes, text, or a list of rows for JSON Lines."""
    if isinstance(content, list):
        content = "".join(json.dumps(row) + "\n" for row in content)
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def gold(project):
    return dict(Item.objects.filter(post__project=project, is_gold=True).values_list("post__key", "label"))


def everything():
    """All that an import may touch."""
    return [list(model.objects.order_by("pk").values()) for model in (Origin, Post, Item, Vote, Annotator, Amendment)]
