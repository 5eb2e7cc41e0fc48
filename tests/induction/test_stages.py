"""Each stage by itself, and that every start and method goes through the same ones."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from mitags_baselines import Brown
from sklearn.metrics import adjusted_rand_score, mutual_info_score
from support import run

import mitags
from mitags import Inducer, evaluate
from mitags.core.choices import parse_objective
from mitags.core.counted import CountedEncoders
from mitags.corpus.corpus import Corpus, as_corpus
from mitags.finders.text import PreparedText
from mitags.induction import merging
from mitags.induction.prior import SpellingPrior
from mitags.induction.settings import MERGES, PRESETS, STARTS
from mitags.models.context import NEAREST_WEIGHT, ContextScores
from mitags.models.lexicon import certain
from mitags.upos.model import TransferModel
from mitags.upos.smoothing import SHARED_TRAITS, TRAIT_WEIGHT, smoothed


def prepared(corpus):
    return PreparedText.of(corpus, TransferModel.load().search_weights)


def codes(model, corpus):
    return np.concatenate(model.fit(corpus).predict(corpus))


@pytest.fixture(scope="module")
def shuffled(demo):
    return Corpus(np.random.default_rng(0).permutation(demo.ids), demo.offsets, demo.vocabulary)


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("merge", MERGES)
def test_every_start_takes_every_merge_and_a_vote(small, start, merge):
    model = Inducer(k=9, start=start, merge=merge, restarts=2, epochs=6, batch_size=512)
    given = model.get_params()
    assert len(set(codes(model, small))) > 5 and model.get_params() == given
    assert evaluate(model, small)["many_to_one"] > 40
    assert (model.settings_["merge"], model.settings_["restarts"]) == (merge, 2)


@pytest.mark.parametrize("name", ["brown", "hmm", "anchor-hmm", "prior"])
def test_a_baseline_takes_a_merge_and_a_vote(treebank, small, name):
    run("baseline", name, treebank, "--merge=learned", "--restarts=2", "--k=9", "--out=run")
    model = mitags.load("run")
    assert set(np.concatenate(model.predict(small))) == set(range(9))
    assert model.settings_["merge"] == "learned" and model.guesses_.by_code.shape == (9, 17)


def test_the_learned_merge_follows_the_guesses(small):
    text = prepared(small)
    fine = np.arange(len(text.words)) % 12
    for groups in fine % 3, fine // 4:
        (merged,) = merging.by_guesses(text.corpus, [fine], np.eye(17)[groups], k=3)
        assert adjusted_rand_score(merged, groups) == 1


def test_a_doubtful_guess_follows_the_words_with_its_ending():
    corpus, alone = as_corpus([[word] for word in "abcdef"]), np.arange(6)
    tags = np.array([[1, 0], [1, 0], [0.5, 0.5], [0, 1], [0, 1], [0.5, 0.5]], np.float32)
    traits = {"ending": alone // 3, "stem": alone, "lower case": alone}
    # Two mates and the mean word make the odds 2.5 to 0.5. All contexts are the same.
    odds = 5**TRAIT_WEIGHT
    expected = [1, 1, odds / (odds + 1), 0, 0, 1 / (odds + 1)]
    assert smoothed(corpus, traits, tags)[:, 0] == pytest.approx(expected, abs=1e-4)


def test_a_doubtful_guess_follows_the_words_in_its_place():
    text = [["the", "dog"], ["to", "go"]] * 50 + [["the", "dax"], ["to", "blick"]]
    corpus = as_corpus(text)
    tags = np.vstack([np.eye(4), [[0, 0.5, 0, 0.5]] * 2]).astype(np.float32)
    traits = dict.fromkeys(SHARED_TRAITS, np.arange(6))
    dax, blick = smoothed(corpus, traits, tags)[4:]
    assert dax[1] > 0.6 and blick[3] > 0.6


def test_without_an_objective_the_merge_by_information_is_browns(small):
    text = prepared(small)
    fine, ids = np.arange(len(text.words)) % 7, text.corpus.ids

    def information(classes):
        stream = np.insert(classes[ids], text.corpus.offsets, -1)
        return mutual_info_score(stream[:-1], stream[1:])

    best = max(information(np.where(fine == b, a, fine)) for a, b in combinations(range(7), 2))
    (merged,) = merging.by_information(text, [fine], hard_forms=(), window=2, k=6)
    assert information(merged) == pytest.approx(best)


@pytest.mark.parametrize("start", STARTS)
def test_no_spelling_reads_no_letter(small, start):
    renamed = replace(small, vocabulary=[f"W{number}!" for number in range(len(small.vocabulary))])
    for spelling in False, True:
        model = Inducer(start=start, spelling=spelling, restarts=1, epochs=2)
        assert np.array_equal(codes(model, small), codes(model, renamed)) != spelling


def test_the_prior_reads_no_context(demo, shuffled):
    lower = [word.lower() + "!" * word.istitle() for word in demo.vocabulary]
    tables = [
        SpellingPrior(k=12).fit(replace(text, vocabulary=lower)).model_.word_probabilities(lower)
        for text in (demo, shuffled)
    ]
    assert np.array_equal(*tables)


def test_the_window_reaches_as_far_as_it_says():
    rng = np.random.default_rng(0)
    pairs = [(f"a{kind}{rng.integers(4)}", f"b{kind}") for kind in rng.integers(2, size=600)]
    text = [[first, "x", "x", last] for first, last in pairs]

    def agreement(window):
        settings = {"spelling": False, "merge": "information", "level": "type", "restarts": 1}
        model = Inducer(k=5, window=window, **settings).fit(text)
        return adjusted_rand_score([row[0] for row in model.predict(text)], [b for _, b in pairs])

    assert agreement(3) == 1 and agreement(2) < 0.6


@pytest.mark.parametrize(
    ("start", "objective"),
    [("search", None), ("random", "mmi"), ("random", "variational"), ("anneal", "nwj")],
)
def test_held_out_text_shows_no_information_in_shuffled_words(demo, shuffled, start, objective):
    model = Inducer(k=12, start=start, objective=objective, hold_out=0.2, restarts=1, epochs=4)
    real, noise = (model.fit(text).training_.details["held_out"] for text in (demo, shuffled))
    assert noise < 0.05 and real > 0.5


def test_held_out_sentences_are_not_learned_from(small):
    text = [[*sentence, f"w{number}"] for number, sentence in enumerate(small)]
    for share, known in (0.25, 150), (None, 200):
        model = Inducer(k=12, restarts=1, hold_out=share).fit(text)
        assert sum(word[1:].isdigit() and word[0] == "w" for word in model.guesses_.words) == known
        assert ("held_out" in model.training_.details) == bool(share)


def test_the_context_encoder_gives_the_counted_ratios():
    corpus = as_corpus([["a", "b"]] * 30_000 + [["a", "c"]] * 10_000 + [["d", "c"]] * 20_000)
    words = np.array([0, 1, 2, 3])
    scores = ContextScores.learn(corpus, certain(words, 4), 1).scores
    # After `a`, 3 in 4 words are `b`, and 1 in 4 are `c`. In all, they are equally common.
    after_a = scores[0, 0]
    assert after_a[1] - after_a[2] == pytest.approx(NEAREST_WEIGHT * np.log(3), abs=1e-3)


def test_a_method_with_no_chance_in_it_has_nothing_to_vote_on(small):
    assert np.array_equal(codes(Brown(k=9), small), codes(Brown(k=9, restarts=3), small))


def test_restarts_side_by_side_give_the_tags_of_restarts_in_turn(small):
    in_turn, together = (codes(Inducer(restarts=3, threads=count), small) for count in (1, 2))
    assert np.array_equal(in_turn, together)


@pytest.mark.parametrize(("share", "restarts"), [(0, 2), (1.1, 8)])
def test_the_default_restarts_stop_once_the_vote_has_settled(small, monkeypatch, share, restarts):
    monkeypatch.setattr("mitags.induction.voting.SETTLED_SHARE", share)
    model = Inducer()
    assert np.array_equal(codes(model, small), codes(Inducer(restarts=restarts), small))
    assert model.settings_["restarts"] == restarts == model.guesses_.partitions.shape[1]


@pytest.mark.parametrize("settings", [{"restarts": 8}, {"k": 30}, {"merge": "information"}])
def test_other_votes_are_never_cut_short(small, monkeypatch, settings):
    monkeypatch.setattr("mitags.induction.voting.SETTLED_SHARE", 0)
    assert Inducer(**settings).fit(small).guesses_.partitions.shape[1] == 8


def test_a_long_text_is_thinned_and_every_word_still_gets_its_class(demo, monkeypatch):
    monkeypatch.setitem(PRESETS, "default", replace(PRESETS["default"], max_tokens=3000))
    model = Inducer(restarts=1, fold_case=False).fit(demo)
    assert model.guesses_.words == demo.vocabulary
    assert model.guesses_.counts.sum() < 5000 < len(demo.ids) / 2
    assert evaluate(model, demo)["many_to_one"] > 75


@pytest.mark.parametrize(("tokens", "strength"), [(5_000, 0), (31_623, 0.5), (10**6, 1)])
def test_a_fine_tag_set_weighs_endings_more_as_the_text_grows(small, tokens, strength):
    usual = prepared(small).recipe(("mmi",), 2)
    fine = usual.for_fine_tags(tokens)
    assert fine.over_types["ending"] / usual.over_types["ending"] == pytest.approx(
        2.2**strength, rel=1e-3
    )
    assert fine.over_types["stem"] == usual.over_types["stem"]


@pytest.mark.parametrize("name", ["mmi", "variational", "null", "mmi+variational"])
def test_the_searchs_bits_are_those_of_the_objective_itself(demo, name):
    codes, choice = np.arange(len(demo.vocabulary)) % 7, parse_objective(name)
    counted, objective = CountedEncoders(demo, codes, 7, 2), choice.build(7, "cpu")
    expected = objective.bound(*counted.on_training_text(objective, "cpu").means())
    assert counted.searchable_value(choice) == pytest.approx(float(expected), abs=1e-5)


@pytest.mark.parametrize(
    ("start", "limit"), [("search", "max_tokens"), ("anneal", "max_gradient_tokens")]
)
def test_a_word_that_thinning_misleads_is_classed_from_the_whole_text(
    start, limit, monkeypatch, capsys
):
    monkeypatch.setitem(PRESETS, "default", replace(PRESETS["default"], **{limit: 1200}))
    monkeypatch.setattr("mitags.corpus.corpus.CHUNK_TOKENS", 60)
    text = [["the", f"n{at % 7}", "will", f"v{at % 5}"] for at in range(3000)]
    # A sample has every tenth sentence, and so only one in which this noun is a verb.
    text[0][3] = text[9][3] = "odd"
    for sentence in text[105:305:10]:
        sentence[1] = "odd"
    settings = {"k": 4, "merge": "none", "spelling": False, "restarts": 1, "verbose": True}

    def is_a_noun():
        [[odd, noun]] = Inducer(start=start, **settings).fit(text).predict([["odd", "n1"]])
        return odd == noun

    assert is_a_noun()
    assert " of the 12,000 words. Each rarer word" in capsys.readouterr().err
    monkeypatch.setattr("mitags.finders.exchange.rare_words.SWEEPS", 0)
    assert not is_a_noun()
