import pickle

import numpy as np
import pytest
from support import conllu, refused, run

from mitags.corpus.corpus import as_corpus
from mitags.models.registry import create

TEXT = ["Kʼa tʼul ni ʼe .", "ni kʼa sa tʼul .", "sa ʼe ni baʼ ."]


def typed(lines, mark):
    return [line.replace("ʼ", mark).split() for line in lines]


@pytest.mark.parametrize(("own", "other"), ["ʼ'", "'’", "’ʼ", "șş", "\u06cc\u064a"])
def test_another_keyboards_text_gets_the_same_tags(own, other, caplog):
    tagger = create("prior", {"k": 4}).fit(typed(TEXT * 3, own))
    new = [*TEXT, "Tʼul mʼo ni ."]
    wanted = np.concatenate(tagger.predict_proba(typed(new, own)))
    assert not caplog.text
    for model in (tagger, tagger, pickle.loads(pickle.dumps(tagger))):
        assert (np.concatenate(model.predict_proba(typed(new, other))) == wanted).all()
    assert caplog.text.count(f"This text has {other} ") == 2  # once for each model


def test_two_letters_of_one_alphabet_stay_apart(caplog):
    tagger = create("prior", {"k": 2}).fit([["oʻz", "maʼno", "gʻoz", "eʼlon", "qoʻl"]])
    text = as_corpus([["taʼm", "toʻy", "ma'no", "o'z", "'"]])
    assert tagger.respelled(text)[0] == ["taʼm", "toʻy", "maʼno", "oʻz", "'"]


def test_the_output_keeps_the_users_spelling(write):
    run("baseline", "prior", write("a", "\n".join(TEXT)), "--tokenize", "--k=2", "--out=run")
    tagged = run("tag", "run", "-", "--to=slash", input="k'a ba'")
    assert tagged.stdout.startswith("k'a/") and "--word-chars" in tagged.stderr


@pytest.mark.parametrize("command", [["induce"], ["baseline", "brown"]])
def test_blanked_out_forms_are_named(write, command):
    assert "blanked out" in refused(*command, write("a", conllu("_/DET _/NOUN", "_/VERB")))
