"""The sentences of a release, in plain text. Each says only what the record shows, and is empty if that is nothing."""

from collections.abc import Iterable
from functools import cached_property

from django.utils import timezone

from annotation.quality.sway import sway_of
from annotation.quality.wording import interval, number
from annotation.sampling.prevalence import Prevalence, prevalence
from modeling.release.figures import ARMS, PLATFORMS, SETTLED, Figures
from tiebreak.wording import counted

MASKED = {"handle": "handle", "email": "e-mail address", "phone": "phone number", "url": "URL"}


def listed(parts: Iterable[str]) -> str:
    *others, last = [*parts] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


class Prose:
    def __init__(self, figures: Figures) -> None:
        self.figures, self.contents, self.privacy = figures, figures.contents, figures.privacy
        self.record = figures.snapshot.record

    def overview(self) -> str:
        gold, offensive = self.contents.gold, self.figures.offensive()
        splits = listed(f"{self.contents.rows[split]:,} {split}" for split in self.contents.splits)
        return (
            f"The dataset has {counted(gold, 'post')} with a gold label ({splits}), "
            f"of which {offensive:,} ({offensive / gold:.1%}) are labelled offensive."
        )

    def sampling(self) -> str:
        platforms = (self.privacy.origins[pk].platform for pk in self.contents.origins)
        sources = listed(sorted({PLATFORMS.get(platform, "imported files") for platform in platforms}))
        arms = listed(f"{posts:,} {ARMS.get(arm, f'from the arm {arm}')}" for arm, posts in self.figures.by_arm.items())
        lexicons = listed(f"{row[0]} ({counted(row[2], 'term')})" for row in self.figures.lexicons.rows)
        return joined(f"The posts come from {sources}: {arms}.", lexicons and f"Sampling made use of {lexicons}.")

    def scheme(self) -> str:
        scheme = self.figures.scheme
        name = self.privacy.wording(scheme.data.get("name") or "")
        shape = f"{counted(len(scheme.levels), 'level')} and {len(scheme.leaves)} whole labels"
        return f"Labels follow the scheme “{name}”, which has {shape}." if name else f"The scheme has {shape}."

    def procedure(self) -> str:
        contents, votes = self.contents, self.contents.rows["votes"]
        if not votes:
            return "The labels were imported with the posts, without single votes."
        sentences = [f"In all, {counted(len(contents.annotators), 'annotator')} cast {counted(votes, 'vote')}."]
        if imported := votes - contents.cast_here.total():
            some = "All" if imported == votes else f"Of these, {imported:,}"
            sentences.append(f"{some} were cast outside Tiebreak, and imported.")
        for round in self.record["rounds"]:
            if contents.cast_here[round["name"]]:
                seats = round["votes_per_item"]
                who = f"{counted(seats, 'annotator')}" if seats else "every annotator"
                blind = ", who saw no other vote" * (seats != 1)
                third = "; where two differed, a third voted blind" * (round["tie_break"] and seats == 2)
                pilot = " That round gave no gold labels." * (not round["yields_gold"])
                sentences.append(f"In Tiebreak's round “{round['name']}”, a post went to {who}{blind}{third}.{pilot}")
        settled = listed(f"{SETTLED[how]} ({posts:,})" for how, posts in contents.settled.most_common())
        return joined(*sentences, f"Gold labels were settled by {settled}.")

    def agreement(self) -> str:
        gold_rounds = {round["name"] for round in self.record["rounds"] if round["yields_gold"]}
        name = next((name for name in self.figures.agreements if name in gold_rounds), "")
        parts = [
            f"{number(level['alpha'])} at level {level['level']} "
            f"(95% interval {interval(level['alpha_interval'])}, n = {level['items']:,})"
            for level in self.figures.agreements.get(name, [])[: len(self.figures.scheme.levels)]
            if level["alpha"] is not None
        ]
        return f"Krippendorff's alpha over the first votes of “{name}” was {listed(parts)}." if parts else ""

    def prelabels(self) -> str:
        sway, cast = sway_of(self.contents.suggested.elements()), self.contents.cast_here.total()
        if not sway["shown"]:
            return "No first vote in Tiebreak was cast with a suggestion in view." if cast else ""
        use = (
            f"A model's suggestion was shown with {sway['shown']:,} of the {cast:,} votes cast in Tiebreak, never to "
            f"more than one annotator of a post, and {sway['accepted']:.1%} of those votes gave the suggested label."
        )
        if sway["sway"] is None:
            return use
        change, low, high = (f"{100 * share:+z.1f}" for share in (sway["sway"], *sway["sway_interval"]))
        return (
            f"{use} On the {counted(sway['items'], 'post')} that also had a blind vote, seeing it changed the share of "
            f"votes for that label by {change} points (95% interval {low} to {high})."
        )

    @cached_property
    def estimate(self) -> Prevalence:
        return prevalence(self.figures.project)

    def prevalence(self) -> str:
        if self.estimate.declined:
            return ""
        share, low, high = self.estimate.percents
        if self.estimate.labelled == self.estimate.pool:
            return f"The whole pool of {self.estimate.pool:,} posts was labelled, and {share} of it is offensive."
        return (
            f"From {self.estimate.labelled:,} randomly drawn posts labelled by {timezone.localdate()}, an estimated "
            f"{share} (95% interval {low} to {high}) of the pool of {self.estimate.pool:,} posts is offensive."
        )

    def overlap(self) -> str:
        copies = self.contents.test_copies
        return f"Test posts with an equal or near copy in the training split: {copies:,}." if copies else ""

    def protection(self) -> str:
        privacy = self.privacy
        masking = "Texts are as they were collected, and may name people or give their addresses."
        if privacy.options.mask:
            masking = "Handles, e-mail addresses, phone numbers and URLs were replaced by @USER, EMAIL, PHONE and URL."
        ids_only = sum(posts for pk, posts in self.contents.origins.items() if pk in privacy.ids_only)
        from_x = ", as X's terms ask" * bool(privacy.from_x & self.contents.origins.keys())
        return joined(
            masking,
            f"Only the id and the labels are given for {counted(ids_only, 'post')}{from_x}." if ids_only else "",
            "Ids that might name an author were replaced by a keyed hash." * bool(privacy.new_ids),
            "Ids are as they were collected, and may name authors." * privacy.options.keep_ids,
            "Annotators appear under pseudonyms." * bool(self.contents.annotators),
        )

    def masked(self) -> str:
        counts = ", ".join(f"{name} {self.privacy.masked[kind]:,}" for kind, name in MASKED.items())
        return f"Masks put in: {counts}." if self.privacy.options.mask else ""

    def methods(self) -> str:
        frozen = f"The data were prepared with Tiebreak, from the snapshot {self.figures.snapshot.digest[:12]}."
        return joined(
            *(self.overview(), self.sampling(), self.scheme(), self.procedure(), self.prelabels(), self.agreement()),
            *(self.prevalence(), self.overlap(), self.protection(), frozen),
        )
