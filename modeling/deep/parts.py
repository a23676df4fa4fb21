"""What the extra `deep` adds to recipes, and what a recipe that uses it needs."""

from typing import Any

from modeling.deep.encoders import full_name
from modeling.deep.extra import require_extra
from modeling.deep.learners import DeepLearner, Network, Transformer
from modeling.deep.sentences import Sentences
from modeling.learning.features import FeatureSet
from modeling.learning.model import TextModel
from tiebreak.errors import Refusal
lazy from modeling.learning.recipe import Recipe

DEEP_LEARNERS = {"network": Network, "transformer": Transformer}
DEEP_FEATURES: dict[str, type[FeatureSet]] = {"sentences": Sentences}


def deep_parts(model: TextModel) -> list[Any]:
    return [part for part in (model.learner, *model.features) if isinstance(part, DeepLearner | Sentences)]


def is_deep(recipe: Recipe) -> bool:
    return any(map(deep_parts, recipe.models.values()))


def is_shared(model: TextModel) -> bool:
    return isinstance(model.learner, Transformer) and model.learner.shared


def encoders_of(recipe: Recipe) -> list[str]:
    parts = (part for model in recipe.models.values() for part in deep_parts(model))
    return list(dict.fromkeys(full_name(part.encoder, recipe.language) for part in parts if hasattr(part, "encoder")))


def require_runnable(recipe: Recipe) -> None:
    """The checks that need neither torch nor the network."""
    if is_deep(recipe):
        require_extra()
    for name, model in recipe.models.items():
        if is_shared(model) and (model.spelling or model.balance == "eda"):
            raise Refusal(f"Model {name}: an encoder that is `shared` by all levels takes neither `spelling` nor EDA.")
