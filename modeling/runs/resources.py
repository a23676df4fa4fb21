"""Registering word vectors and thesauri, and finding the ones that a run should use."""

import hashlib
import re
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import orjson
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
lazy import requests

from modeling.models import Resource
from modeling.runs.uploads import stash
from tiebreak.errors import Refusal
from tiebreak.jobs.lifecycle import start_job
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress
from tiebreak.projects.models import Project
lazy from modeling.learning.resource_files import read_thesaurus, read_vectors
lazy from modeling.learning.storage import dump_arrays, load_arrays
lazy from modeling.learning.vectors import Vectors

STAND_IN = "none"  # asks for the stand-in although something is registered


class Published(NamedTuple):
    kind: str
    language: str
    url: str
    member: str = ""


FASTTEXT_URL = "https://dl.fbaipublicfiles.com/fasttext/vectors-crawl/cc.{}.300.vec.gz"
PUBLISHED = {
    "glove-twitter": Published(
        "vectors", "en", "https://nlp.stanford.edu/data/glove.twitter.27B.zip", "glove.twitter.27B.200d.txt"
    ),
    "wordnet": Published("thesaurus", "en", "https://wordnetcode.princeton.edu/wn3.1.dict.tar.gz"),
}
FETCHABLE = f"fasttext-LANG (such as fasttext-fa), {', '.join(PUBLISHED)}"


def published(name: str) -> Published:
    if match := re.fullmatch(r"fasttext-([a-z]{2,3})", name):
        return Published("vectors", match[1], FASTTEXT_URL.format(match[1]))
    if name not in PUBLISHED:
        raise Refusal(f"“{name}” cannot be fetched by name. Choose from {FETCHABLE}, or register a file.")
    return PUBLISHED[name]


def require_registrable(name: str, file: Any) -> None:
    require_new_name(name)
    if not file:
        published(name)


def require_new_name(name: str) -> None:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,59}", name) or name == STAND_IN:
        raise Refusal(f"A name has up to 60 lower-case letters, digits and dashes, and is not “{STAND_IN}”.")
    if Resource.objects.filter(name=name).exists():
        raise Refusal(f"“{name}” is registered already. Runs depend on it, so give the new one another name.")


def start_registering(project: Project, user: User, name: str, kind: str, file: Any) -> Job:
    """A file is registered for every project in this one's language. Without one, the name is fetched."""
    return start_job("resource", project, {"name": name, "kind": kind} | (stash(file) if file else {}), user)


def register_resource(
    name: str, kind: str, language: str, path: Path, progress: Progress, member: str = ""
) -> Resource:
    require_new_name(name)
    if not re.fullmatch(r"[a-z]{2,3}", language):
        raise Refusal("Give the language as a code of two or three lower-case letters, such as en or fa.")
    if kind == Resource.Kind.VECTORS:
        vectors = read_vectors(path, progress, member)
        words, content = len(vectors.keys), dump_arrays(vars(vectors))
    else:
        synonyms = read_thesaurus(path)
        words, content = len(synonyms), orjson.dumps(synonyms)
    digest = hashlib.sha256(content).hexdigest()
    file = ContentFile(content, name)
    return Resource.objects.create(name=name, kind=kind, language=language, file=file, words=words, digest=digest)


def fetch_resource(name: str, progress: Progress) -> Resource:
    source = published(name)
    require_new_name(name)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / name
        try:
            with requests.get(source.url, stream=True, timeout=30) as response, path.open("wb") as file:
                response.raise_for_status()
                progress.step("Downloading", int(response.headers.get("Content-Length", 0)) or None)
                for chunk in response.iter_content(1 << 20):
                    progress.advance(file.write(chunk))
        except requests.RequestException as error:
            cause = type(error).__name__ if error.response is None else f"status {error.response.status_code}"
            raise Refusal(
                f"Could not download {source.url} ({cause}). Get it another way, and register the file."
            ) from None
        return register_resource(name, source.kind, source.language, path, progress, source.member)


def resource_for(kind: str, language: str, asked: str, wished: str) -> Resource | None:
    """The user's choice, else the recipe's, else the newest in the language. None means a stand-in."""
    registered = Resource.objects.filter(kind=kind).order_by("-pk")
    if asked == STAND_IN:
        return None
    if not asked:
        fitting = registered.filter(language=language.partition("-")[0])
        return fitting.filter(name__startswith=wished).first() or fitting.first()
    if resource := registered.filter(name=asked).first():
        return resource
    known = ", ".join([*registered.values_list("name", flat=True), STAND_IN])
    raise Refusal(f"“{asked}” is not registered as {kind}. Choose from {known}, or see `tiebreak resource --help`.")


def require_file(resource: Resource) -> None:
    if not resource.file.storage.exists(str(resource.file.name)):
        raise Refusal(f"The file of “{resource.name}” is missing from storage. Register it again under a new name.")


def _content(resource: Resource) -> bytes:
    with resource.file.open("rb") as file:
        return bytes(file.read())


def load_vectors(resource: Resource) -> Vectors:
    return Vectors(**load_arrays(_content(resource)))


def load_thesaurus(resource: Resource) -> dict[str, list[str]]:
    return dict(orjson.loads(_content(resource)))
