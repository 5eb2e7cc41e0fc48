from itertools import islice, product

import numpy as np
import pytest
import torch
from hmmlearn.hmm import CategoricalHMM
from hypothesis import given
from hypothesis import strategies as st
from mitags_baselines import HMM, AnchorHMM, CRFAutoencoder, FeatureHMM
from mitags_baselines.anchor_hmm import convex_mixes, farthest_points
from mitags_baselines.hmm import baum_welch, random_parameters
from scipy.optimize import nnls

import mitags
from mitags.corpus.corpus import as_corpus
from mitags.structures.chains import Chain, Lattice, forward_backward, log_partition, viterbi


@given(st.lists(st.integers(1, 4), min_size=1, max_size=4), st.integers(1, 3), st.integers(0, 999))
def test_chains_against_enumeration(lengths, k, seed):
    torch.manual_seed(seed)
    corpus = as_corpus([["w"] * length for length in lengths])
    shapes = [(sum(lengths), k), (k,), (k, k), (k,)]
    scores, *chain = inputs = [
        (2 * torch.randn(shape)).double().requires_grad_() for shape in shapes
    ]
    chain, exact, best = Chain(*chain), 0, []
    for own in scores.split(lengths):
        paths = torch.tensor(list(product(range(k), repeat=len(own))))
        totals = (
            own[torch.arange(len(own)), paths].sum(1)
            + chain.start[paths[:, 0]]
            + chain.end[paths[:, -1]]
        )
        totals = totals + chain.transitions[paths[:, :-1], paths[:, 1:]].sum(1)
        exact, best = exact + totals.logsumexp(0), best + paths[totals.argmax()].tolist()

    lattice = Lattice.of(corpus)
    found = log_partition(lattice, scores[lattice.tokens], chain)
    assert found.item() == pytest.approx(exact.item())
    for ours, theirs in zip(*(torch.autograd.grad(v, inputs) for v in (found, exact)), strict=True):
        assert torch.allclose(ours, theirs)
    assert (
        viterbi(lattice, scores[lattice.tokens], chain).tolist()
        == np.take(best, lattice.tokens).tolist()
    )


def test_long_sentences_with_peaked_scores_stay_normalised():
    torch.manual_seed(0)
    chain = Chain(*(100 * torch.randn(shape) for shape in [(3,), (3, 3), (3,)]))
    posterior = forward_backward(
        Lattice.of(as_corpus([["w"] * 2000])), 100 * torch.randn(2000, 3), chain
    )
    assert posterior.log_partition.isfinite()
    assert torch.allclose(posterior.states.sum(1), torch.ones(2000), atol=1e-3)


def test_an_iteration_agrees_with_hmmlearn(tiny):
    """hmmlearn has no end event, so there it is one more state, which emits one more word."""
    torch.manual_seed(0)
    types, k = len(tiny.vocabulary), 3

    def matrices(emissions, chain):
        onward = torch.cat([chain.transitions, chain.end[:, None]], 1).exp()
        emitted = torch.block_diag(emissions.exp().T, torch.ones(1, 1))
        return (
            np.append(chain.start.exp(), 0),
            np.vstack([onward, np.eye(k + 1)[k]]),
            emitted.numpy(),
        )

    start = random_parameters(types, k, "cpu")
    peer = CategoricalHMM(k + 1, n_iter=1, init_params="")
    peer.startprob_, peer.transmat_, peer.emissionprob_ = matrices(*start)
    words = np.concatenate([[*row, types] for row in tiny.split(tiny.ids)])[:, None]
    likelihood, *improved = next(baum_welch(tiny, *start))
    assert likelihood * len(tiny.ids) == pytest.approx(peer.score(words, tiny.lengths + 1))
    peer.fit(words, tiny.lengths + 1)
    theirs = peer.startprob_, peer.transmat_, peer.emissionprob_
    assert all(np.allclose(a[:k], b[:k]) for a, b in zip(matrices(*improved), theirs, strict=True))


@pytest.mark.parametrize("k", [1, 4, 60])
def test_the_likelihood_never_falls(tiny, k):
    torch.manual_seed(0)
    iterations = baum_welch(tiny, *random_parameters(len(tiny.vocabulary), k, "cpu"))
    assert (np.diff([value for value, _, _ in islice(iterations, 60)]) > -1e-10).all()


def test_anchors_are_the_corners_and_mixes_are_nearest():
    rng = np.random.default_rng(0)
    points = np.vstack([[1, 0, 0], [0.8, 0.6, 0], [0, 0, 1], [0, 1, 0]])
    assert farthest_points(points, 3) == [0, 2, 3]
    anchors, points = rng.normal(size=(4, 4)), rng.normal(size=(20, 4))
    # Non-negative least squares, with a heavy row that makes the weights sum to one.
    exact = [nnls(np.vstack([anchors.T, [1e4] * 4]), [*point, 1e4])[0] for point in points]
    assert np.allclose(convex_mixes(points, anchors), exact, atol=1e-4)


@pytest.mark.parametrize(
    ("model", "least"),
    [
        (HMM(epochs=100), 50),
        (AnchorHMM(), 70),
        (FeatureHMM(epochs=15), 65),
        (CRFAutoencoder(epochs=3), 70),
    ],
    ids=lambda value: getattr(value, "method", ""),
)
def test_each_finds_parts_of_speech(demo, model, least):
    assert mitags.evaluate(model.fit(demo).predict(demo), demo)["many_to_one"] > least


def test_the_autoencoder_reads_pretrained_vectors(tiny, encoder):
    model = CRFAutoencoder(k=3, vectors=encoder, epochs=2).fit(tiny)
    model.save("run")
    loaded, text = mitags.load("run"), [*tiny, ["new", "words"]]
    assert loaded.layers == [1, 2]
    assert np.allclose(*(np.concatenate(tagger.predict_proba(text)) for tagger in (model, loaded)))
