"""Searching the pool for whole words, on SQLite and PostgreSQL alike.

The index is a Bloom filter for each block of 64 posts, and says only which blocks are worth reading. A segment holds
64 blocks, stored bit by bit across them, so that a word costs three short reads in each. It holds no text, imports
never touch it, and what it does not cover yet is simply read.
"""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import and_

from django.db.models import BinaryField, Func, Max, Q, QuerySet
from xxhash import xxh3_64_intdigest
lazy import numpy as np

from collection.models import Post, SearchSegment
from collection.scanning import NEWEST, PATIENCE_S, Found, scan
from collection.text.tokens import ChunkCache, token_line
from tiebreak.progress import Progress
from tiebreak.projects.models import Project

BLOCK, BLOCKS, BITS = 64, 64, 16384
SEGMENT = BLOCK * BLOCKS
AT_ONCE = 256  # posts read between two looks at the clock


def _bits(token: str) -> tuple[int, int, int]:
    value = xxh3_64_intdigest(token.encode(errors="replace"))
    return value % BITS, (value >> 20) % BITS, (value >> 40) % BITS


def _chunk_bits(chunk: str) -> bytes:
    return b"".join([bit.to_bytes(2) for token in token_line(chunk).split() for bit in _bits(token)])


def _segment_bits(blocks: Iterable[Iterable[str]], cache: ChunkCache[bytes]) -> bytes:
    slices = np.zeros(BITS, "<u8")
    for number, texts in enumerate(blocks):
        bits = b"".join(map(cache.__getitem__, set(" ".join(texts).split())))
        slices[np.frombuffer(bits, ">u2")] |= np.uint64(1 << number)
    return slices.tobytes()


def indexed_until(project: Project) -> int:
    return int(project.search_segments.aggregate(last=Max("last_post", default=0))["last"])


def extend_index(project: Project, progress: Progress | None = None) -> int:
    """Index the new posts that fill whole segments, and return their number."""
    progress, after, count = progress or Progress(), indexed_until(project), 0
    posts, cache = project.posts.filter(pk__gt=after), ChunkCache(_chunk_bits)
    progress.step("Indexing posts", posts.count())
    for rows in scan(posts, "text", size=SEGMENT, progress=progress):
        if len(rows) < SEGMENT:
            break
        edges = [after, *(pk for pk, _ in rows[BLOCK - 1 :: BLOCK])]
        bits = _segment_bits(([text for _, text in rows[at : at + BLOCK]] for at in range(0, SEGMENT, BLOCK)), cache)
        after, count = edges[-1], count + SEGMENT
        project.search_segments.get_or_create(last_post=after, defaults={"edges": edges, "bits": bits})
        gone = posts.filter(pk__range=(edges[0], after), taken_down_at__isnull=False).values_list("pk", flat=True)
        if read_too_soon := set(gone) & {pk for pk, text in rows if text}:
            forget(list(read_too_soon))
    return count


def forget(post_ids: Sequence[int]) -> None:
    """Rebuild the blocks of posts that are being taken down."""
    for pk, project in Post.objects.filter(pk__in=post_ids).order_by("pk").values_list("pk", "project"):
        segments = SearchSegment.objects.filter(project=project, last_post__gte=pk).order_by("last_post")
        if segment := segments.select_for_update().first():
            block = sum(edge < pk for edge in segment.edges) - 1
            others = Post.objects.filter(
                project=project, pk__range=(segment.edges[block] + 1, segment.edges[block + 1])
            )
            texts = others.exclude(pk__in=post_ids).values_list("text", flat=True)
            fresh = np.frombuffer(_segment_bits([*[()] * block, texts], ChunkCache(_chunk_bits)), "<u8")
            kept = np.frombuffer(segment.bits, "<u8") & ~np.uint64(1 << block)
            segments.filter(pk=segment.pk).update(bits=(kept | fresh).tobytes())


def phrases_in(query: str) -> list[str]:
    """Its words, and what stands in quotation marks. A post must hold them all."""
    parts = (quoted or word for quoted, word in re.findall(r'["“«]([^"”»]*)["”»]|(\S+)', query))
    return [part for part in parts if token_line(part).strip()]


def search(project: Project, posts: QuerySet[Post], phrases: Sequence[str], count: int, before: int = NEWEST) -> Found:
    """Up to `count` of these posts. A search that takes long returns what it has, and where to go on."""
    lines, found = [token_line(phrase) for phrase in phrases], []
    deadline, start = time.monotonic() + PATIENCE_S, before
    for stretches, lowest in _worth_reading(project, "".join(lines).split(), before):
        while rows := list(posts.filter(stretches, pk__lt=before).order_by("-pk").values_list("pk", "text")[:AT_ONCE]):
            for before, text in rows:
                line = token_line(text)
                if all(wanted in line for wanted in lines):
                    found.append(before)
                    if len(found) == count:
                        return Found(found, before)
            if len(rows) < AT_ONCE:
                break
            if time.monotonic() > deadline:
                return Found(found, before)
        if 1 < lowest < start and time.monotonic() > deadline:
            return Found(found, lowest)
    return Found(found, None)


def _worth_reading(project: Project, tokens: Sequence[str], before: int) -> Iterator[tuple[Q, int]]:
    """Stretches of the pool, newest first, each with its lowest id."""
    last = indexed_until(project)
    yield Q(pk__gt=last), last + 1
    bits = {bit for token in sorted(tokens, key=len)[-4:] for bit in _bits(token)}
    slices = [Func("bits", 8 * bit + 1, 8, function="SUBSTR", output_field=BinaryField()) for bit in bits]
    segments = project.search_segments.filter(last_post__lte=last).order_by("-last_post")
    for edges, *masks in segments.values_list("edges", *slices):
        mask = reduce(and_, (int.from_bytes(part, "little") for part in masks))
        if mask and edges[0] < before:
            if mask.bit_count() > BLOCKS // 2:
                yield Q(pk__range=(edges[0] + 1, edges[-1])), edges[0] + 1
                continue
            for block in reversed(range(BLOCKS)):
                if mask >> block & 1 and edges[block] < before:
                    yield Q(pk__range=(edges[block] + 1, edges[block + 1])), edges[block] + 1
