"""Recipes: YAML that names models and the rules that join them. docs/recipes.md describes the format."""

import inspect
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, is_dataclass
from functools import partial
from itertools import product
from typing import Any, Literal, get_args, get_origin, get_type_hints

from modeling.deep.parts import DEEP_FEATURES, DEEP_LEARNERS
from modeling.learning.catalogue import RecipeData
from modeling.learning.ensembles import Ensemble, Rule
from modeling.learning.features import FeatureSet, Ngrams
from modeling.learning.learners import LEARNERS
from modeling.learning.model import Balance, TextModel
from modeling.learning.profiles import PROFILE_NAMES, Profile, profile_named
from modeling.learning.signals import Lengths, LexiconCounts, Orientation, Readability, Sentiment
from modeling.learning.texts import Context
from modeling.learning.vectors import MeanVectors
from tiebreak.errors import Refusal

FEATURES: dict[str, Callable[..., FeatureSet]] = {
    **{unit: partial(Ngrams, unit=unit) for unit in ("word", "subword", "char", "pos")},
    "counts": Lengths,
    "readability": Readability,
    "sentiment": Sentiment,
    "lexicon": LexiconCounts,
    "pmi": Orientation,
    "vectors": MeanVectors,
    **DEEP_FEATURES,
}
MAJORITY = "majority"  # the name of the model that always gives the commonest class
MOST_MODELS = 200
NAME = re.compile(r"\w[\w +.-]{0,39}")


@dataclass
class Outline:
    """The top level of a recipe."""

    models: dict  # type: ignore[type-arg]
    description: str = ""
    paper: str = ""
    differences: list | None = None  # type: ignore[type-arg]
    target: Literal["", "levels", "flat", "binary", "grades"] = ""
    folds: int = 0
    inner_folds: int = 5
    vectors: str = ""
    thesaurus: str = ""
    defaults: dict | None = None  # type: ignore[type-arg]
    variants: dict | None = None  # type: ignore[type-arg]
    ensembles: dict | None = None  # type: ignore[type-arg]
    baseline: str = MAJORITY
    use: str = ""


@dataclass
class ModelEntry:
    learner: str
    settings: dict | None = None  # type: ignore[type-arg]
    grid: dict | None = None  # type: ignore[type-arg]
    features: list | None = None  # type: ignore[type-arg]
    profile: str | dict = "general"  # type: ignore[type-arg]
    balance: Balance = "none"
    select: float = 0.0
    spelling: bool = False
    family: str = "classical"


@dataclass
class EnsembleEntry:
    rule: Rule
    members: list | None = None  # type: ignore[type-arg]
    top: int = 0
    least_correlated: bool = False
    best_of_each_family: bool = False


class Recipe:
    """A grid becomes a model for each setting and an ensemble that keeps the best, so it needs no folds of its own."""

    def __init__(self, data: RecipeData, language: str, seed: int = 0) -> None:
        self.outline = outline = _build(Outline, data, "The recipe")
        self.language, self.seed = language, seed
        self.models: dict[str, TextModel] = {}
        self.ensembles: dict[str, Ensemble] = {}
        self.families: dict[str, str] = {}  # of the models that the recipe names
        for (variant, changes), (name, entry) in product(
            (outline.variants or {"": {}}).items(), outline.models.items()
        ):
            place = f"Model {name}"
            settings = (outline.defaults or {}) | _mapping(entry, place) | _mapping(changes, f"Variant {variant}")
            self._add_model(self._new_name(f"{name} {variant}".strip()), _build(ModelEntry, settings, place), place)
        for name, entry in (outline.ensembles or {}).items():
            self._add_ensemble(self._new_name(str(name)), _build(EnsembleEntry, entry, f"Ensemble {name}"))
        self.shown = [*self.families, *map(str, outline.ensembles or ())]
        if not self.models:
            raise Refusal("The recipe needs at least one model.")
        if not 2 <= outline.inner_folds <= 10:
            raise Refusal("The recipe's `inner_folds` must lie between 2 and 10.")
        _one_of(outline.baseline, [*self.shown, MAJORITY], "The recipe's `baseline`")
        _one_of(outline.use or self.shown[0], self.shown, "The recipe's `use`")

    def _new_name(self, name: str) -> str:
        if not NAME.fullmatch(name) or name in {*self.models, *self.ensembles, MAJORITY}:
            raise Refusal(
                f"“{name[:50]}” cannot name a model: use up to 40 letters, digits and dashes, and no name twice."
            )
        return name

    def _add_model(self, name: str, entry: ModelEntry, place: str) -> None:
        learners = LEARNERS | DEEP_LEARNERS
        make_learner = learners[_one_of(entry.learner, list(learners), f"{place}: `learner`")]
        profile = self._profile(entry.profile, place)
        features = tuple(self._features(each, profile, place) for each in entry.features or ())
        grid = entry.grid or {}
        if not all(isinstance(values, list) and values for values in grid.values()):
            raise Refusal(f"{place}: `grid` gives a list of values for each setting.")
        candidates = []
        for values in product(*grid.values()):
            if len(self.models) == MOST_MODELS:
                raise Refusal(f"A recipe has at most {MOST_MODELS} models, counting each point of a grid.")
            point = dict(zip(grid, values, strict=True))
            learner = _build(make_learner, (entry.settings or {}) | point, f"{place}: `settings`")
            if "profile" in learner.get_params():
                learner.set_params(profile=profile)
            if getattr(learner, "reads_texts", False) and (features or entry.select or entry.balance == "smote"):
                raise Refusal(
                    f"{place}: {entry.learner} reads the texts itself, so takes no features, selection or SMOTE."
                )
            if not getattr(learner, "reads_texts", False) and not features:
                raise Refusal(f"{place} needs a list of `features`.")
            candidates.append(name + "".join(f", {key}={value}" for key, value in point.items()))
            model = TextModel(learner, features, entry.balance, entry.select, entry.spelling, self.seed)
            self.models[candidates[-1]] = model
        if grid:
            self.ensembles[name] = Ensemble("soft", dict.fromkeys(candidates, entry.family), top=1)
        self.families[name] = entry.family

    def _profile(self, entry: str | dict[str, Any], place: str) -> Profile:
        changes = {"like": entry} if isinstance(entry, str) else dict(entry)
        base = profile_named(
            _one_of(changes.pop("like", "general"), PROFILE_NAMES, f"{place}: `profile`"), self.language
        )
        return _build(Profile, asdict(base) | changes, f"{place}: `profile`")

    def _features(self, entry: Any, profile: Profile, place: str) -> FeatureSet:
        settings = {"kind": entry} if isinstance(entry, str) else dict(_mapping(entry, f"{place}: a feature set"))
        kind = _one_of(settings.pop("kind", None), list(FEATURES), f"{place}: a feature set's `kind`")
        return _build(FEATURES[kind], settings | {"profile": profile}, f"{place}, features {kind}")

    def _add_ensemble(self, name: str, entry: EnsembleEntry) -> None:
        names = [_one_of(each, list(self.families), f"Ensemble {name}: a member") for each in entry.members or ()]
        families = {member: self.families[member] for member in names or self.families}
        self.ensembles[name] = Ensemble(
            entry.rule, families, entry.top, entry.least_correlated, entry.best_of_each_family
        )

    def caveats(self, context: Context) -> list[str]:
        found = [caveat for model in self.models.values() for caveat in model.caveats(context)]
        return list(dict.fromkeys([*map(str, self.outline.differences or ()), *found]))

    def uses_vectors(self) -> bool:
        parts = [part for model in self.models.values() for part in (model.learner, *model.features)]
        return any(isinstance(part, MeanVectors) or getattr(part, "uses_vectors", False) for part in parts)

    def uses_thesaurus(self) -> bool:
        return any(model.balance == "eda" for model in self.models.values())

    def bundles(self) -> list[list[str]]:
        """Models that have a feature set in common, and so are best trained by one worker."""
        bundles: list[tuple[set[str], list[str]]] = []
        for name, model in self.models.items():
            parts, names = {part.identity() for part in model.features}, [name]
            for bundle in [bundle for bundle in bundles if bundle[0] & parts]:
                bundles.remove(bundle)
                parts, names = parts | bundle[0], bundle[1] + names
            bundles.append((parts, names))
        return [names for _, names in bundles]


def _mapping(value: Any, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Refusal(f"{place} must be a mapping of settings, such as {{key: value}}.")
    return value


def _one_of(value: Any, choices: list[str], place: str) -> str:
    if value not in choices:
        raise Refusal(f"{place} is “{str(value)[:50]}”. Choose from {', '.join(filter(None, choices))}.")
    return str(value)


def _build[T](make: Callable[..., T], settings: Any, place: str) -> T:
    """Call `make` with settings from YAML, which are checked against its signature."""
    parameters, kind = inspect.signature(make).parameters, getattr(make, "func", make)
    hints = get_type_hints(kind) if is_dataclass(kind) else {}
    for key, value in _mapping(settings, place).items():
        _one_of(key, list(parameters), f"{place}: a key")
        hint = hints.get(key, object)
        if get_origin(hint) is Literal:
            _one_of(value, list(get_args(hint)), f"{place}: `{key}`")
        elif not isinstance(value, float | int if hint is float else hint) or (hint in (int, float) and not value >= 0):
            raise Refusal(f"{place}: “{str(value)[:50]}” is no value for `{key}`.")
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in settings:
            raise Refusal(f"{place} needs `{key}`.")
    try:
        made = make(**settings)
        if hasattr(made, "_parameter_constraints"):
            made._validate_params()  # type: ignore[attr-defined]
    except ValueError as error:
        raise Refusal(f"{place}: {error}") from None
    return made
