"""The contract that every method keeps."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.base import clone
from support import needs_gpu

import mitags
from mitags.corpus.corpus import Labels
from mitags.models import registry

UNSUPERVISED = {
    "induce": ("induce", {}),
    "trimmed": ("induce", {"objective": "mmi", "max_types": 20, "level": "type"}),
    "paper": ("induce", {"preset": "paper", "epochs": 1}),
    "search": ("induce", {"epochs": 0, "objective": "mmi"}),
    "prior": ("prior", {}),
    "brown": ("brown", {}),
    "hmm": ("hmm", {"epochs": 5}),
    "anchor-hmm": ("anchor-hmm", {}),
    "feature-hmm": ("feature-hmm", {"epochs": 3}),
    "crf-ae": ("crf-ae", {"epochs": 2}),
}
ALL = UNSUPERVISED | {
    "vib": ("vib", {"vectors": "builtin", "epochs": 1}),
    "sampled vib": ("vib", {"vectors": "builtin", "epochs": 1, "sample_tags": True}),
}
UNSEEN = [["The", "zorbs", "walk", "日本", "."], [], ["x" * 100]]


def create(name, **settings):
    method, own = ALL[name]
    return registry.create(method, {"k": 5, "device": "cpu"} | own | settings)


def flat(rows):
    return np.concatenate(rows).tolist()


@pytest.mark.parametrize("name", ALL)
def test_fit_predict_save_and_load(tiny, name):
    state = torch.get_rng_state()
    model, text = create(name).fit(tiny), [*tiny, *UNSEEN]
    assert torch.equal(state, torch.get_rng_state())
    codes, probabilities = model.predict(text), np.concatenate(model.predict_proba(text))
    assert list(map(len, codes)) == list(map(len, text))
    assert set(flat(codes)) <= set(range(5))
    assert probabilities.shape[1] == 5 and np.allclose(probabilities.sum(1), 1, atol=1e-4)
    assert model.predict([]) == [] and len(model.predict([[]])[0]) == 0

    model.save("run")
    loaded = mitags.load("run", device="cpu")
    assert flat(loaded.predict(text)) == flat(codes)
    assert flat([loaded.predict([sentence])[0] for sentence in text]) == flat(codes)
    assert loaded.fingerprint_ == model.fingerprint_
    assert flat(clone(model).fit(tiny).predict(text)) == flat(codes)


@pytest.mark.parametrize("name", ALL)
def test_gold_tags_change_nothing(tiny, name):
    shuffled = Labels(np.random.default_rng(0).permutation(tiny.gold.ids), tiny.gold.names)
    one, other = (create(name).fit(replace(tiny, gold=gold)) for gold in (None, shuffled))
    assert one.fingerprint_ == other.fingerprint_


@pytest.mark.parametrize("name", UNSUPERVISED)
@pytest.mark.parametrize(
    ("text", "k"),
    [
        ([["a"]], 1),
        ([["a"], ["b"], ["c"]], 3),
        ([["a", "b", "a"], [], ["c"]], 1),
        ([["a", "b"] * 300], 2),
    ],
    ids=["one word", "one-word sentences", "one code", "a long sentence"],
)
def test_degenerate_corpora_give_finite_numbers(name, text, k):
    model = create(name, k=k).fit(text)
    assert np.isfinite(model.training_.value)
    assert np.isfinite(np.concatenate(model.predict_proba([*text, ["new"]]))).all()


@needs_gpu
@pytest.mark.parametrize("name", ALL)
def test_a_gpu_run_repeats_itself_and_opens_on_a_cpu(small, name):
    one, other = (create(name, device="cuda").fit(small) for _ in range(2))
    assert flat(one.predict(small)) == flat(other.predict(small))
    one.save("run")
    on_cpu = flat(mitags.load("run", device="cpu").predict(small))
    assert np.mean(np.equal(on_cpu, flat(one.predict(small)))) > 0.99


def test_k_defaults_to_the_number_of_gold_tags_or_64(small):
    assert create("search", k=None).fit(small).settings_["k"] == 12
    assert create("search", k=None).fit(list(small)).settings_["k"] == 64


def test_mistakes_in_python():
    with pytest.raises(mitags.MitagsError, match="Call fit"):
        mitags.Inducer().predict([["a"]])
    with pytest.raises(mitags.MitagsError, match="empty"):
        mitags.Inducer().fit([[]])
    with pytest.raises(mitags.MitagsError, match="Unknown setting"):
        mitags.Inducer().set_params(kk=3)
    assert all(getattr(mitags, name) for name in mitags.__all__)
