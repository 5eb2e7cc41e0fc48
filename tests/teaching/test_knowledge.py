"""A lexicon and glosses as evidence, in a made-up language whose spelling gives nothing away."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from support import run

import mitags
from mitags.models import registry
from mitags.teaching.stems import Stems

RANDOM = np.random.default_rng(0)
STEMS = {"".join(RANDOM.choice([*"bdgklmnpraeiou"], 7)): "NV"[at % 2] for at in range(400)}
LEXICON = {stem: {"N": "common noun", "V": "vt"}[tag] for stem, tag in STEMS.items()}


def text(stems, is_glossed=False):
    rows = np.reshape(stems, (-1, 4)).tolist()
    tags = [[STEMS[stem] for stem in row] for row in rows]
    glosses = [[f"{stem}-{'PL' if STEMS[stem] == 'N' else 'PST'}" for stem in row] for row in rows]
    words = [[f"ta{stem}s" for stem in row] for row in rows]
    return mitags.Corpus.from_words(words, tags=tags, glosses=glosses if is_glossed else None)


SHUFFLED = RANDOM.permutation([*STEMS]).tolist()
TRAIN, TEST = SHUFFLED[:120], SHUFFLED[120:]


@pytest.fixture(scope="module")
def model():
    return registry.create("brown", {"k": 2}).fit(text(SHUFFLED))


def accuracy(tagger, corpus, names=str):
    return np.mean(np.concatenate(tagger.predict(corpus)) == [*map(names, corpus.gold.spelled())])


def test_the_categories_of_unseen_stems_give_their_words_tags(model):
    assert accuracy(mitags.teach(model, text(TRAIN)), text(TEST)) < 0.65
    assert accuracy(mitags.teach(model, text(TRAIN), lexicon=LEXICON), text(TEST)) > 0.95


def test_with_no_tagged_word_the_categories_are_the_tags(model, write):
    model.save("run")
    lexicon = write("lexicon.sfm", "".join(f"\\lx {s}\n\\ps {c}\n\n" for s, c in LEXICON.items()))
    said = run("teach", "run", "--lexicon", lexicon, "--text", write("raw", "x y\n"), "--out=t")
    assert accuracy(mitags.load("t"), text(TEST), {"N": "common noun", "V": "vt"}.get) > 0.95
    assert "covers 0%" in said.stdout
    renamed = mitags.teach(mitags.load("t"), tag_map={"common noun": "N", "vt": "V"})
    assert accuracy(renamed, text(TEST)) > 0.95


def test_a_mark_of_doubt_may_be_a_category_too(model):
    doubtful = [[("xx", "?"), ("yy", "N")]]
    tagger = mitags.teach(model, text(TRAIN), lexicon=LEXICON | {"zzz": "?"})
    assert accuracy(mitags.teach(tagger, doubtful), text(TEST)) > 0.95


def test_none_in_a_tag_map_takes_a_tag_out(model):
    assert set(mitags.teach(model, text(TRAIN), tag_map={"V": None}).lessons.tags) == {"N"}
    with pytest.raises(mitags.MitagsError, match="is not a tag"):
        mitags.teach(model, text(TRAIN), tag_map={"V": 1})


def test_glosses_are_clues_and_text_without_them_loses_nothing(model):
    mitags.teach(model, text(TRAIN, is_glossed=True)).save("run")
    glossed, plain = mitags.load("run"), mitags.teach(model, text(TRAIN))
    assert accuracy(glossed, text(TEST, is_glossed=True)) > 0.95
    found, expected = (np.concatenate(t.predict_proba(text(TEST))) for t in (glossed, plain))
    assert np.abs(found - expected).mean() < 0.03


@pytest.mark.parametrize(
    ("format", "name"),
    [
        *(("columns", name) for name in ("draft", "draft.tsv", "draft.csv")),
        *((format, "draft") for format in ("vertical", "conllu", "jsonl")),
    ],
)
def test_a_draft_of_glossed_text_teaches_only_its_edits(model, write, format, name):
    glossed = mitags.teach(model, text(TRAIN, is_glossed=True))
    glossed.save("run")
    corpus = text(TEST[:40], is_glossed=True)
    rows = [
        {"tokens": ['"', "#", "<s>", "=a"], "glosses": ["_", "-PL", "3SG>1SG", 'say, "so"']},
        {"tokens": ["no", "glosses"]},
        *(
            {"tokens": words, "glosses": glosses.tolist()}
            for words, glosses in zip(corpus, corpus.split(corpus.glosses.spelled()), strict=True)
        ),
    ]
    source = write("text.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    run("tag", "run", source, "--to", format, "--out", name)
    assert mitags.read_corpus(name).glosses.names == mitags.read_corpus(source).glosses.names
    draft = Path(name).read_text("utf-8")
    last = list(re.finditer(r"\b[NV]\b", draft))[-1]
    write(name, draft[: last.start()] + "EDIT" + draft[last.end() :])
    run("teach", "run", name, "--out=second", "--no-report")
    added = mitags.load("second").lessons.word_tags - glossed.lessons.word_tags
    assert added == {(corpus[-1][-1], "EDIT"): 1}


def test_finding_headwords():
    stems = Stems({"kála2": ["n"], "al": ["prep"], "ta-": ["tense"], "*mun": ["v"]})
    assert stems.analyse("Takalas")[:3] == ("ta", "kala", "s")
    assert stems.analyse("mun").is_whole and not stems.analyse("sal").is_sure
    assert stems.categories.words == ["n", "prep", "v"]
    corpus = mitags.Corpus.from_words([["kala", "tamun", "tamun", "x", "."]])
    assert stems.coverage(corpus) == {"whole": 25, "inside": 50}
