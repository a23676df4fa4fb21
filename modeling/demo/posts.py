from functools import cache
from pathlib import Path
from typing import NamedTuple


class DemoPost(NamedTuple):
    id: str
    text: str
    language: str
    label: str


@cache
def demo_posts() -> dict[str, DemoPost]:
    """By id. In the files, a line such as `[OFF/UNT]` gives the label of the posts below it."""
    posts = {}
    for file in sorted(Path(__file__).parent.glob("posts-*.txt")):
        language, label = file.stem.removeprefix("posts-"), ""
        for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
            if line.startswith("["):
                label = line.strip("[]")
            elif line and label:
                key = f"demo-{language}-{number:03}"
                posts[key] = DemoPost(key, line, language, label)
    return posts
