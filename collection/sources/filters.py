"""Which of a service's posts a source keeps."""

import xxhash

from collection.lexicons.terms import lexicon_named, matcher_for
from collection.models import Source
from collection.records import LONGEST_ID, LONGEST_TEXT, PostRecord, storable
from collection.text.languages import is_in, primary
from tiebreak.errors import Refusal


class Sieve:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.matcher = matcher_for(lexicon_named(source.project, source.lexicon)) if source.lexicon else None
        if self.matcher and not self.matcher.terms:
            raise Refusal(f"Every term of the lexicon “{source.lexicon}” is switched off.")

    def __call__(self, posts: list[PostRecord]) -> list[PostRecord]:
        for post in posts:
            post.id, post.text, post.language = storable(post.id), storable(post.text), primary(post.language)
        kept = [post for post in posts if self._passes(post)]
        for post in kept if self.source.detect else ():
            post.language = post.language or self.source.language
        return kept

    def _passes(self, post: PostRecord) -> bool:
        source = self.source
        if not 0 < len(post.text.strip()) <= LONGEST_TEXT or len(post.id) > LONGEST_ID:
            return False
        # The lot depends on the id alone, so a post that is delivered twice gets no second chance.
        if xxhash.xxh32_intdigest(post.id.encode(), source.pk) >= source.percent / 100 * 2**32:
            return False
        if source.language and not is_in(source.language, post.text, post.language, source.detect):
            return False
        return not self.matcher or bool(self.matcher.numbers(post.text))
