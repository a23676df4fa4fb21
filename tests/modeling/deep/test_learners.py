import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load, load_file

from modeling.deep.architectures import ARCHITECTURES
from modeling.deep.encoders import full_name, tidy
from modeling.deep.engine.batches import training_batches
from modeling.deep.learners import Network, Transformer
from modeling.deep.levels import label_weights, level_probabilities, paths_in
from modeling.learning.model import TextModel
from modeling.learning.storage import dump_model, load_model
from modeling.learning.texts import Context, Texts
from modeling.learning.vectors import Vectors
from tests.support.deep import REAL_ENCODER, tiny_encoder, tiny_settings
from tests.support.learning import check_contract, posts
from tiebreak.errors import Refusal

TEXTS, LABELS = map(list, zip(*posts(60, ("NOT", "OFF/UNT")), strict=True))


@pytest.mark.parametrize("layers", ARCHITECTURES)
def test_every_architecture_keeps_the_contract(layers):
    check_contract(TextModel(Network(layers=layers, size=32, epochs=4, batch=16, rate=0.004)), count=96)


def test_a_transformer_keeps_the_contract(encoder):
    check_contract(TextModel(Transformer(**tiny_settings(encoder))))


def test_an_encoder_whose_layers_share_their_weights_is_never_frozen_whole(tmp_path):
    albert = tiny_encoder(tmp_path, kind="albert")
    model = Transformer(**tiny_settings(albert) | {"frozen_layers": 3}).fit(TEXTS, LABELS)
    assert model.score(TEXTS, LABELS) == 1


def test_a_real_encoder_carries_what_it_learned_to_new_words():
    def sentences(words):
        return [f"{start} {word}" for word in words.split() for start in ("you are", "that was", "how", "so very")]

    texts = sentences("kind lovely great nice helpful brilliant") + sentences("stupid dumb awful useless rude lousy")
    model = Transformer(encoder=REAL_ENCODER, epochs=4, batch=8, rate=2e-4).fit(texts, ["NOT"] * 24 + ["OFF"] * 24)
    unseen = sentences("wonderful friendly") + sentences("idiotic pathetic")
    assert model.score(unseen, ["NOT"] * 8 + ["OFF"] * 8) >= 0.85


@pytest.mark.parametrize(
    ("settings", "changed"),
    [
        ({}, {"layer.0", "layer.1"}),
        ({"frozen_layers": 1}, {"layer.1"}),
        ({"tune_embeddings": True}, {"layer.0", "layer.1", "word_"}),
    ],
)
def test_only_the_unfrozen_weights_change(encoder, settings, changed):
    model = Transformer(**tiny_settings(encoder) | settings | {"epochs": 1}).fit(TEXTS, LABELS)
    before, after = (
        load_file(Path(encoder) / "model.safetensors"),
        load(model.tuned_.files["model.safetensors"].tobytes()),
    )
    moved = [name for name, value in before.items() if (value.astype(np.float16) != after[f"bert.{name}"]).any()]
    assert {part for part in ("word_", "layer.0", "layer.1") if any(part in name for name in moved)} == changed


def test_vectors_carry_meaning_to_words_that_training_never_held():
    table = np.array([[1, 0, 0], [1, 0, 0.1], [0, 1, 0], [0, 1, 0.1]], np.float16)
    context = Context(vectors=lambda: Vectors.of(["lovely", "sweet", "rubbish", "junk"], table))
    model = Network(layers="conv 16 1, max", epochs=10, batch=8, rate=0.003).fit(Texts(TEXTS, context), LABELS)
    sweet, junk = load_model(dump_model(model)).predict_proba(Texts(["sweet", "junk"], context))[:, 1]
    assert junk > sweet + 0.1
    from_scratch = Network(layers="max", embeddings="scratch", epochs=1).fit(Texts(TEXTS, context), LABELS)
    assert np.ptp(from_scratch.predict_proba(Texts(["sweet", "junk"], context)), axis=0).max() < 1e-6


@pytest.mark.parametrize("layers", [*ARCHITECTURES.values(), "dense 8, pool 3, bigru 8, mean+max"][::2])
def test_padding_changes_no_answer(layers):
    model = Network(layers=layers, size=8, epochs=1, batch=60).fit(TEXTS, LABELS)
    texts = ["darn", "darn rubbish lovely", TEXTS[0], TEXTS[1] * 3]
    alone = np.vstack([model.predict_proba([text]) for text in texts])
    np.testing.assert_allclose(model.predict_proba(texts), alone, atol=1e-6)


@pytest.mark.parametrize("layers", ["", "conv 64 4", "max, lstm 8", "max, max", "lstm 0, max", "dropout 1, max", "cnn"])
def test_layers_that_make_no_network_are_refused(layers):
    with pytest.raises(ValueError, match="mozafari-cnn"):
        Network(layers=layers)


def test_code_that_comes_with_an_encoder_is_never_run(encoder, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "custom")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(own))
    with pytest.raises(Refusal, match="needs code of its own"):
        Transformer(encoder=str(folder)).fit(TEXTS, LABELS)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("missing", ["model*", "tokenizer*", "config*"])
def test_an_incomplete_folder_is_refused_by_name(encoder, tmp_path, missing):
    folder = shutil.copytree(encoder, tmp_path / "partial", ignore=shutil.ignore_patterns(missing))
    with pytest.raises(Refusal, match="partial” cannot be loaded"):
        Transformer(encoder=str(folder)).fit(TEXTS, LABELS)


def test_the_native_encoder_follows_the_language():
    assert full_name("native", "en-GB") == "FacebookAI/roberta-base"
    assert full_name("native", "ta") == full_name("xlm-r", "en") == "FacebookAI/xlm-roberta-base"
    assert full_name("native-sentences", "en") == full_name("minilm", "fa")
    assert full_name("native-sentences", "fa") == "sentence-transformers/LaBSE"


def test_names_and_links_are_masked():
    assert tidy(" @a @b_1 tea &amp;\ncake a@b.org https://example.org/x URL") == "@user tea & cake a@b.org http http"


def test_a_level_sums_its_paths():
    labels = np.array([[0, -1, -1], [1, -1, -1], [1, 0, -1], [1, 0, 0], [1, 0, 1], [1, 1, -1]])
    paths = paths_in(labels)
    assert paths.tolist() == [[0, -1, -1], [1, 0, 0], [1, 0, 1], [1, 1, -1]]
    scores = np.log([[0.5, 0.1, 0.3, 0.1]])
    levels = [level_probabilities(scores, column)[0] for column in paths.T]
    np.testing.assert_allclose(levels, [[0.5, 0.5], [0.8, 0.2], [0.25, 0.75]])
    np.testing.assert_allclose(label_weights(labels, 1)[:, 1], [0, 0, 2 / 3, 2 / 3, 2 / 3, 2], rtol=1e-6)


@given(st.lists(st.integers(1, 128), min_size=1, max_size=300), st.integers(1, 20))
def test_an_epoch_holds_every_post_once(lengths, size):
    batches = training_batches(np.array(lengths), np.array(lengths) % 3, size, (0, 0))
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert len(batches) == -(-len(lengths) // size)


def test_batches_mix_the_classes_although_their_lengths_differ():
    classes = np.arange(64) % 2
    assert {classes[rows].sum() for rows in training_batches(10 + 20 * classes, classes, 8, (0, 0))} == {4}
