"""The bottleneck with other tasks, encoders and vectors, and with raw text."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.pipeline import Pipeline
from support import refused, run

import mitags
from mitags import Bottleneck, MitagsError
from mitags.core.unsupervised import CURVE

QUICK = {"k": 16, "epochs": 1}


def codes(model, text):
    return np.concatenate(model.predict(text))


def test_it_decodes_a_gold_column_of_a_file_without_trees(write, small, full_size):
    tags = small.split(np.array(small.gold.names)[small.gold.ids])
    lines = (
        " ".join(map("/".join, zip(*pair, strict=True))) for pair in zip(small, tags, strict=True)
    )
    text = write("tagged.txt", "\n".join(lines))
    options = ["--task=tags", "--vectors=builtin", "--k=16", "--epochs=5", "--batch-size=100"]
    said = run("vib", text, "--dev", text, *options, "--out=run").stdout
    accuracy = json.loads(Path("run/metrics.json").read_text())["decoded_accuracy"]
    decoded = np.concatenate(mitags.load("run").decode(small))
    assert accuracy == pytest.approx(100 * np.mean(decoded == np.concatenate(tags)))
    assert accuracy > 70 and "decoder's accuracy" in said and "LAS" not in said
    assert "\tDET\t" in run("parse", "run", "-", input="the dog sleeps .").stdout
    with pytest.raises(MitagsError, match="decodes no trees"):
        mitags.load("run").parse(small)


def test_y_is_ignored_unless_it_is_a_treebank(tiny):
    model = Bottleneck(vectors="builtin", **QUICK)
    alone = codes(model.fit(tiny), tiny)
    piped = Pipeline([("tags", model)]).fit(tiny, np.zeros(len(tiny)))
    assert np.array_equal(codes(piped, tiny), alone)
    as_y, as_dev = (model.fit(tiny, **{name: tiny[:9]}).training_.value for name in ("y", "dev"))
    assert as_y == as_dev != model.fit(tiny).training_.value


@pytest.mark.parametrize("form", ["mapping", "function"])
def test_vectors_given_as_arrays_are_what_the_parser_sees(tiny, form):
    rng = np.random.default_rng(0)
    table = {word: rng.normal(size=5) for word in tiny.vocabulary}
    vectors = table if form == "mapping" else lambda words: [table[word] for word in words]
    model = Bottleneck(representation="identity", vectors=vectors, epochs=1).fit(tiny, tiny)
    expected = np.array([table[word] for words in tiny for word in words])
    expected = (expected - expected.mean(0)) / expected.std(0)
    assert np.allclose(np.concatenate(model.transform(tiny)), expected, atol=1e-2)

    model.save("run")
    with pytest.raises(MitagsError, match="give them again"):
        mitags.load("run").parse(tiny)
    assert mitags.load("run").set_params(vectors=vectors).parse(tiny) == model.parse(tiny)


@pytest.mark.parametrize(
    "vectors", [{}, {"the": [1.0], "a": [1.0, 2.0]}, {"the": [np.nan]}, lambda words: [[1.0]], 3]
)
def test_bad_vectors_are_refused(tiny, vectors):
    with pytest.raises(MitagsError, match="`vectors`"):
        Bottleneck(vectors=vectors, **QUICK).fit(tiny)


@pytest.mark.parametrize("encoders", ["linear", "paper", "sentence"])
def test_the_inducers_encoders_serve_and_load_no_vectors(tiny, encoders):
    model = Bottleneck(encoders=encoders, **QUICK).fit(tiny)
    model.save("run")
    text = [*tiny, ["Zorbs", "blicked"], []]
    assert model.settings_["vectors"] is None
    for other in mitags.load("run"), pickle.loads(pickle.dumps(model)):
        assert np.array_equal(codes(other, text), codes(model, text))


def test_raw_text_teaches_words_that_no_tree_has(demo, small, tiny):
    few, settings = tiny[:6], {"k": 16, "epochs": 2, "vectors": "builtin"}
    alone = Bottleneck(**settings).fit(few, few)
    both = Bottleneck(**settings).fit(few, few, extra_text=small)
    scores = [mitags.evaluate(model, demo[:200])["many_to_one"] for model in (alone, both)]
    assert scores[1] > max(60, scores[0] + 15)
    assert {CURVE, "tree_surprisal"} <= both.training_.curves[0].keys()


def test_the_weight_of_the_raw_texts_objective_counts(tiny):
    def trained(weight):
        model = Bottleneck(**QUICK, objective="mmi", extra_weight=weight)
        return np.concatenate(model.fit(tiny[:4], tiny[:4], extra_text=tiny).predict_proba(tiny))

    assert not np.allclose(trained(0), trained(1), atol=1e-4)


@pytest.mark.parametrize(
    ("option", "message"), [("--dim=4", "discrete tags"), ("--vectors=some/bert", "frozen")]
)
def test_what_raw_text_cannot_train_is_refused(treebank, option, message):
    assert message in refused("vib", treebank, "--extra-text", treebank, option, "--out=run")
