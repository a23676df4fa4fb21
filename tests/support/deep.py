"""Deep models small enough for tests."""

import torch
import transformers

from modeling.learning.catalogue import find_recipe
from tests.support.learning import CUES, FILLER

DEEP = ("strong-deep", "transformer", "stacking", "soft-voting-neural", "code-mixed-neural")
REAL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def tiny_encoder(folder, seed=0, kind="bert"):
    """A random encoder with the made-up posts' words. Returns its folder as a recipe would name it."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *FILLER, *sorted(set(" ".join(CUES.values()).split()))]
    tokenizer = transformers.BertTokenizer(vocab={word: number for number, word in enumerate(words)})
    tokenizer.save_pretrained(folder)
    torch.manual_seed(seed)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(words), pad_token_id=0, initializer_range=0.1, **sizes
    )
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


def tiny_settings(encoder):
    return {"encoder": encoder, "epochs": 6, "rate": 0.01, "layer_decay": 1.0, "frozen_layers": 0, "dropout": 0.0}


def shrunk(name, encoder):
    """A built-in recipe with every model kept, but tiny."""
    recipe = find_recipe(name)[1] | {"inner_folds": 2}
    for entry in recipe["models"].values():
        learner = (recipe.get("defaults", {}) | entry)["learner"]
        if learner == "transformer":
            entry["settings"] |= tiny_settings(encoder)
        elif learner == "network":
            entry["settings"] |= {"layers": "conv 16 2, max", "size": 16, "epochs": 6, "batch": 16, "rate": 0.02}
        elif "sentences" in entry.get("features", ()):
            entry["features"] = [{"kind": "sentences", "encoder": encoder}]
    return recipe
