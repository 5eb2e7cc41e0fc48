"""`mitags.teach`, on the synthetic demo."""

import pickle

import numpy as np
import pytest
from scipy import stats

import mitags
from mitags.models import registry
from mitags.teaching.estimate import interval


@pytest.fixture(scope="module")
def model(induced):
    return mitags.load(induced)


def pairs(corpus, rename=str):
    rows = zip(corpus, corpus.split(corpus.gold.ids), strict=True)
    names = list(map(rename, corpus.gold.names))
    return [[(word, names[tag]) for word, tag in zip(*row, strict=True)] for row in rows]


def tags_of(tagger, text):
    return tagger.predict([text.split()])[0].tolist()


def accuracy(tagger, tagged):
    found = np.concatenate(tagger.predict([[word for word, _ in row] for row in tagged]))
    return np.mean(found == [tag for row in tagged for _, tag in row])


def named_by_gold(model, corpus):
    codes, tags = model.tag(corpus).codes, np.array(corpus.gold.names)[corpus.gold.ids]
    return {
        int(code): str(max(set(own := tags[codes == code].tolist()), key=own.count))
        for code in np.unique(codes)
    }


@pytest.mark.parametrize("rename", [str, lambda tag: f"词{tag[::-1]}"], ids=["UD's", "its own"])
def test_a_few_sentences_teach_any_tag_set(model, small, tiny, rename):
    tagger = mitags.teach(model, pairs(small[:25], rename))
    assert accuracy(tagger, pairs(small[:25], rename)) == 1
    assert accuracy(tagger, pairs(tiny, rename)) > 0.9
    estimate = tagger.training_.details["estimate"]
    assert estimate["interval"][0] < estimate["accuracy"] < estimate["interval"][1]


def test_the_estimate_never_sees_its_own_tags(model, small):
    random = np.random.default_rng(0)
    noise = [[(word, "ABCD"[random.integers(4)]) for word in words] for words in small[:40]]
    tagger = mitags.teach(model, noise)
    low, high = tagger.training_.details["estimate"]["interval"]
    assert low < 25 < high < 40 and accuracy(tagger, noise) > 0.8


def test_the_interval_is_wilsons_and_widens_for_errors_that_come_together():
    is_right = np.arange(4000) % 10 > 0
    wilson = stats.binomtest(3600, 4000).proportion_ci(method="wilson")
    assert interval(is_right, np.arange(4000)) == pytest.approx(100 * np.array(wilson), abs=0.01)
    low, high = interval(np.sort(is_right), np.arange(4000) // 25)
    assert high - low == pytest.approx(5 * 100 * (wilson.high - wilson.low), rel=0.03)


def test_untagged_words_teach_nothing(model):
    partly = [[("the", None), ("dog", "N"), ("runs", "_")], [("the", "D"), ("cat", None)]]
    tagger = mitags.teach(model, partly)
    assert tagger.classes_.tolist() == ["D", "N"] and tags_of(tagger, "the cat") == ["D", "N"]
    assert tagger.knows(["Dog", "cat", "runs"]).tolist() == [True, False, False]


def test_a_listed_word_gets_a_listed_tag_whatever_else_was_taught(model, small, caplog):
    tagger = mitags.teach(model, small[:50], dictionary={"the": ["A", "B"], "dog": "VERB"})
    the, dog, *_ = tags_of(tagger, "The dog runs .")
    assert the in "AB" and dog == "VERB" and "does not allow" in caplog.text


def test_a_word_alone_on_a_line_teaches_that_word(model):
    tagger = mitags.teach(model, [[(",", "SEP")], [("the", "D"), ("dog", "N"), (".", "END")]])
    assert tags_of(tagger, "the dog , the cat .")[2] == "SEP"


@pytest.mark.parametrize("with_text", [False, True])
def test_a_dictionary_alone_reaches_other_words(model, small, tiny, with_text):
    listed = dict(pair for row in pairs(small[:15], "my-{}".format) for pair in row)
    tagger = mitags.teach(model, dictionary=listed, text=small if with_text else None)
    assert accuracy(tagger, pairs(tiny, "my-{}".format)) > 0.85
    assert tagger.training_.details["estimate"] is None


def test_names_of_codes_alone_are_followed(model, small):
    names = {code: f"C{code}" for code in range(12)}
    codes = np.concatenate(model.predict(small))
    found = np.concatenate(mitags.teach(model, labels=names).predict(small))
    assert np.mean(found == [names[code] for code in codes]) > 0.97


def test_teaching_again_adds_and_corrects(model, small):
    at_once = mitags.teach(model, small[:20], dictionary={"dog": "NOUN"})
    first = mitags.teach(model, small[:10], dictionary={"dog": "VERB"})
    again = mitags.teach(first, small[5:20], dictionary={"dog": "NOUN"})
    assert again.fingerprint_ == at_once.fingerprint_
    words = small[0]
    corrected = mitags.teach(again, [[(words[0], "NEW"), *((word, None) for word in words[1:])]])
    assert corrected.predict([words])[0].tolist() == ["NEW", *(t for _, t in pairs(small)[0][1:])]


def test_names_and_lessons_pass_to_a_run_of_more_text(model, small, tiny):
    names = {code: f"my-{name}" for code, name in named_by_gold(model, small).items()}
    old = mitags.teach(model, [[("zig", "ZIG")]], dictionary={"zag": "ZAG"}, labels=names)
    expected = np.concatenate(old.predict(tiny))
    for k in (20, 6):
        newer = registry.create("brown", {"k": k}).fit([*small, *tiny])
        old = mitags.teach(newer, earlier=old)
        assert np.mean(np.concatenate(old.predict(tiny)) == expected) > 0.9
        assert tags_of(old, "zig") + tags_of(old, "a zag")[1:] == ["ZIG", "ZAG"]


def test_saving_and_pickling_keep_everything(model, small):
    tagger, text = mitags.teach(model, small[:10]), [*small[20:30], [], ["日本", "x" * 99]]
    tagger.save("run")
    for copy in (mitags.load("run"), pickle.loads(pickle.dumps(tagger))):
        assert np.array_equal(*(np.concatenate(t.predict_proba(text)) for t in (tagger, copy)))
        assert mitags.teach(copy).fingerprint_ == tagger.fingerprint_
    assert tagger.predict([]) == [] and not len(tagger.predict([[]])[0])
    assert mitags.to_nltk(tagger).tag(small[0]) == pairs(small)[0]


def test_a_long_text_is_tagged_in_blocks(model, small, monkeypatch):
    tagger = mitags.teach(model, small[:10])
    whole = tagger.tag(small)
    monkeypatch.setattr("mitags.teaching.model._BLOCK_CELLS", 5000)
    assert np.array_equal(tagger.tag(small).codes, whole.codes)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "nothing to teach"),
        ({"sentences": [["the", "dog"]]}, "not a word and its tag"),
        ({"sentences": [[("the", None)]]}, "has no tags"),
        ({"sentences": [[("the", "a b")]]}, "not a tag"),
        ({"dictionary": {"the": []}}, "a tag or more"),
        ({"labels": {99: "A"}}, "from 0 to 11"),
    ],
)
def test_mistakes(model, arguments, message):
    with pytest.raises(mitags.MitagsError, match=message):
        mitags.teach(model, **arguments)
