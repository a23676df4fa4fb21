"""The tables of a release, which its card and its paper share. All that they hold is plain text."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from django.db.models import Max, Min

from annotation.agreement.levels import distinct_levels
from annotation.models import Snapshot
from annotation.quality.agreement import compare
from annotation.schemes.tree import prefixes
from collection.lexicons import hurtlex
from collection.lexicons.terms import record_of
from collection.sampling.plan import DETECTION, FILTERS
from modeling.release.data import Contents
from modeling.release.privacy import Privacy
from modeling.reports.scores import level_title, model_named
from modeling.reports.tables import Table

PLATFORMS = {"x": "X", "x-file": "X", "bluesky": "Bluesky", "mastodon": "Mastodon", "youtube": "YouTube"}
STRATEGIES = {"random": "at random", "keyword": "by keyword", "unknown": "not recorded"}
ARMS = {
    "import": "imported with labels or votes",
    "all": "queued with the whole pool",
    "random": "drawn at random",
    "lexicon": "drawn for matching a lexicon",
    "model": "picked by a model",
    "detection": "flagged by a stream detector",
}
SETTLED = {
    "agreement": "the first votes agreeing",
    "majority": "a majority of the votes",
    "partial": "the part of the label that a majority shared",
    "adjudication": "an adjudicator",
    "single": "a single vote",
    "import": "a label imported with the post",
}
# Of a draw's plan, only these go out: others name sources or quote posts.
PLANNED = (*(name for name in FILTERS if name != "sources"), "round", "per_author", "term_share", "balance", "aim")
OF_AN_ARM = ("wanted", "drawn", "groups", "posts", "filtered", "capped", "lexicon", "lexicons")


class Figures:
    def __init__(self, snapshot: Snapshot, contents: Contents, privacy: Privacy) -> None:
        self.snapshot, self.contents, self.privacy = snapshot, contents, privacy
        self.project, self.scheme = snapshot.project, snapshot.scheme

    def offensive(self, arm: str = "") -> int:
        counts = self.contents.arms.items()
        return sum(n for (its_arm, label), n in counts if arm in ("", its_arm) and self.scheme.is_offensive(label))

    @cached_property
    def by_arm(self) -> Counter[str]:
        return sum((Counter({arm: n}) for (arm, _), n in sorted(self.contents.arms.items())), Counter())

    @cached_property
    def sources(self) -> Table:
        posts = self.project.posts.filter(origin__in=self.contents.origins).values_list("origin")
        spans = {origin: ends for origin, *ends in posts.annotate(first=Min("posted_at"), last=Max("posted_at"))}
        rows = []
        for number, pk in enumerate(sorted(self.contents.origins), 1):
            origin, months = self.privacy.origins[pk], [f"{end:%Y-%m}" for end in spans[pk] if end]
            name = self.privacy.file_name(origin) or PLATFORMS.get(origin.platform, "an imported file")
            rows.append(
                {"Source": f"{number}. {name}", "Collected": STRATEGIES[origin.strategy]}
                | {"Dated": " to ".join(dict.fromkeys(months)) or None, "Posts": self.contents.origins[pk]}
                | {"Goes out as": "ids only" if pk in self.privacy.ids_only else "text"}
            )
        return Table.of("sources", "Where the posts with a gold label came from", rows)

    @cached_property
    def draws(self) -> list[dict[str, Any]]:
        draws = []
        for number, sample in enumerate(self.snapshot.record["samples"], 1):
            design, plan = sample["design"], sample["design"].get("plan", {})
            for name, arm in sorted(design.get("arms", {}).items()):
                draw = {"draw": number, "arm": name, "seed": sample["seed"], "pool": design.get("pool")}
                draw |= {key: arm[key] for key in OF_AN_ARM if key in arm}
                draw["options"] = {key: plan[key] for key in PLANNED if key in plan}
                draw["options"] |= {"sources": len(plan["sources"])} if "sources" in plan else {}
                draws.append(draw)
        return draws

    def draws_table(self, most: int) -> Table:
        rows = [
            {"Draw": draw["draw"], "Arm": draw["arm"], "Drawn": draw.get("drawn"), "Eligible": draw.get("posts")}
            | {"Pool": draw["pool"], "Seed": str(draw["seed"])}
            | {"Options": "; ".join(f"{key.replace('_', ' ')}: {value}" for key, value in draw["options"].items())}
            for draw in self.draws[:most]
        ]
        return Table.of("draws", "Draws from the pool", rows)

    @cached_property
    def arms(self) -> Table:
        rows = [
            {"Arm": arm, "How": ARMS.get(arm), "Posts": posts, "Offensive": self.offensive(arm)}
            | {"Share": self.offensive(arm) / posts}
            for arm, posts in self.by_arm.items()
        ]
        return Table.of("arms", "Gold labels by sampling arm", rows)

    def _lexicons_used(self) -> Iterator[dict[str, Any]]:
        """The model arm starts from them too. A detection keeps no record of its own, so its is as it is today."""
        for draw in self.draws:
            yield from [draw["lexicon"]] if "lexicon" in draw else draw.get("lexicons", [])
        if self.by_arm[DETECTION]:
            detecting = self.project.lexicons.filter(pk__in=self.project.detections.values("lexicon"))
            yield from map(record_of, detecting.order_by("name"))

    @cached_property
    def lexicons(self) -> Table:
        licences, rows = dict(self.project.lexicons.values_list("source", "licence")), {}
        for used in self._lexicons_used():
            licence = hurtlex.LICENCE if used["source"].startswith(hurtlex.PREFIX) else licences.get(used["source"])
            rows[used["terms_hash"]] = {"Lexicon": used["name"], "Source": used["source"], "Terms": used["terms"]} | {
                "Categories left out": ", ".join(used["categories_off"]) or None,
                "Licence": licence or "TO DO: give its licence",
            }
        return Table.of("lexicons", "Lexicons used for sampling", list(rows.values()))

    @cached_property
    def answers(self) -> Table:
        rows = [
            {"Label": path, "Meaning": self.privacy.wording(answer.title)}
            | {"Offensive": "yes" if self.scheme.is_offensive(path) else "no"}
            | {"Definition": self.privacy.wording(answer.definition) or None}
            | {"Grade": self.scheme.grade_of(path)}
            for path, answer in self.scheme.answers.items()
        ]
        return Table.of("scheme", "The labelling scheme", rows)

    @cached_property
    def classes(self) -> Table:
        counts, splits = Counter[tuple[str, str]](), self.contents.splits
        for (label, split), posts in self.contents.labels.items():
            counts.update({(path, split): posts for path in ("All posts", *prefixes(label))})
        rows = [[path, *(counts[path, split] for split in splits)] for path in (*self.scheme.answers, "All posts")]
        title = "Gold labels by split. A class includes those below it"
        return Table("classes", title, ["Class", *map(str.capitalize, splits), "All"], [[*r, sum(r[1:])] for r in rows])

    @cached_property
    def settled(self) -> Table:
        rows = [[SETTLED[how].capitalize(), how, posts] for how, posts in self.contents.settled.most_common()]
        return Table("settled", "How the gold labels were settled", ["Settled by", "Code", "Posts"], rows)

    @cached_property
    def agreements(self) -> dict[str, list[dict[str, Any]]]:
        """Each level's figures, by round, the largest first."""
        rounds = sorted(self.contents.patterns.items(), key=lambda pair: -pair[1].total())
        levels = distinct_levels(self.scheme)
        return {name: [compare(level, list(seen.items())).summary() for level in levels] for name, seen in rounds}

    @cached_property
    def agreement(self) -> list[Table]:
        def row(level: dict[str, Any]) -> dict[str, Any]:
            cells = {"Level": level["heading"] + " (ordinal)" * (level["metric"] == "ordinal"), "Posts": level["items"]}
            for key, name in {"percent": "Raw", "alpha": "Alpha", "fleiss": "Kappa"}.items():
                low, high = level[f"{key}_interval"] or (None, None)
                cells[name] = "undefined" if low is None else f"{level[key]:z.3f} ({low:z.3f} to {high:z.3f})"
            return cells

        title = "Agreement in the round “{}”: raw, Krippendorff's alpha and Fleiss' kappa, with 95% intervals"
        return [
            Table.of("agreement", title.format(name), [row(level) for level in levels if level["items"]])
            for name, levels in self.agreements.items()
        ]

    @cached_property
    def baselines(self) -> Table:
        """The latest run of each recipe on this snapshot, so that no score is chosen by the test split."""
        runs = self.project.runs.filter(snapshot=self.snapshot, repeats=None).exclude(best="").exclude(recipe="")
        rows = [
            {"Recipe": run.name, "Model": run.best, "Task": level_title(facts["name"])}
            | {"Scored on": f"{run.folds} folds" if run.folds else "test split", "Posts": facts["items"]}
            | {"Macro-F1": scores["macro_f1"], "95% interval": scores["macro_f1_interval"]}
            for run in {(run.name, run.target, run.folds): run for run in runs.order_by("pk")}.values()
            for facts, scores in zip(run.report["levels"], model_named(run.report, None)["levels"], strict=True)
            if facts["items"]
        ]
        return Table.of("baselines", "Baseline scores", rows)
