"""What of a post may go out: its text, masked, unless X's terms forbid it; and its id, unless that may name someone."""

import re
from collections import Counter, defaultdict

from django.db.models import Exists, OuterRef

from annotation.gold.records import CHUNK, Record
from annotation.gold.releases import ReleaseOptions
from annotation.models import Item
from collection.models import Origin, Post
from modeling.release.masking import mask
from tiebreak.projects.models import Project

FROM_X = ("x", "x-file")
_OPAQUE = re.compile(r"[0-9a-f]{20,64}(-\d+)?|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")  # a hash, or a UUID
_NUMBERED = re.compile(r"([A-Za-z0-9_-]{0,30}?)[0-9]+")


class Privacy:
    def __init__(self, project: Project, options: ReleaseOptions) -> None:
        self.project, self.options = project, options
        chosen = options.check(project)
        self.origins = {origin.pk: origin for origin in project.origins.order_by("pk")}
        self.from_x = {pk for pk, origin in self.origins.items() if origin.platform in FROM_X}
        self.ids_only = self.from_x | {pk for pk, origin in self.origins.items() if origin.name in chosen}
        numbered_by_x = {pk for pk, origin in self.origins.items() if origin.platform == "x"}
        self.own_ids = set(self.origins) if options.keep_ids else numbered_by_x | self._numbered_files()
        self.masked: Counter[str] = Counter()
        self.new_ids = 0

    def _numbered_files(self) -> set[int]:
        """The files whose ids are a number after one and the same word, which is not the name of a known author."""
        stems: dict[int, set[str | None]] = defaultdict(set)
        files = [pk for pk, origin in self.origins.items() if origin.platform in ("file", "x-file")]
        queued = Post.objects.filter(Exists(Item.objects.filter(post=OuterRef("pk"))), origin__in=files)
        for origin, key in queued.values_list("origin", "key").iterator(CHUNK):
            if len(found := stems[origin]) < 2:
                numbered = _NUMBERED.fullmatch(key)
                found.update([numbered[1]] if numbered else [] if _OPAQUE.fullmatch(key) else [None])
        return {origin for origin, found in stems.items() if len(found) < 2 and not any(map(self._may_name, found))}

    def _may_name(self, stem: str | None) -> bool:
        if stem is None:
            return True
        name = stem.rstrip("-_")
        hashes = [self.project.keyed_hash(form) for form in {name, name.lower(), name.capitalize(), f"@{name}"}]
        return bool(name) and Post.objects.filter(author__gt="", author__in=hashes).exists()

    def released(self, record: Record) -> Record:
        """A new id is the same in every release of the project, and cannot be turned back into the old one."""
        key, origin = record["id"], record["origin"]
        if origin not in self.own_ids:
            key = self.project.keyed_hash(f"post {key}")
            self.new_ids += 1
        if origin in self.ids_only:
            return record | {"id": key, "text": None}
        return record | {"id": key, "text": mask(record["text"], self.masked) if self.options.mask else record["text"]}

    def wording(self, text: str) -> str:
        """For the team's own words, such as guidelines, which quote posts and give addresses."""
        return mask(text) if self.options.mask else text

    def file_name(self, origin: Origin) -> str:
        """A source may be named after an account. Only a plain file without authors goes by its name."""
        plain = origin.platform == "file" and origin.pk not in self.ids_only
        return mask(origin.name) if plain and not origin.posts.exclude(author="").exists() else ""
