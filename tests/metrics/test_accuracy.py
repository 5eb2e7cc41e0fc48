"""Exact accuracy, attachment scores, and text that is tokenised otherwise than the gold."""

import json
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, precision_recall_fscore_support
from support import conllu, refused, run
from udtools import udeval

import mitags
from mitags import MitagsError, evaluate, read_corpus


def scores(*arguments, **options):
    return json.loads(run("eval", *arguments, "--json", **options).stdout)


def test_names_with_no_word_that_lines_up_are_refused(write):
    predicted = write("predicted.conllu", conllu("abcd/NOUN"))
    gold = write("gold.conllu", conllu("ab/NOUN cd/VERB"))
    assert "No predicted word lines up" in refused("eval", predicted, gold)


def test_swapped_names_are_wrong_and_their_classes_right(write):
    gold, swapped = write("gold", "a/D b/N c/N d/V"), write("swapped", "a/N b/D c/D d/V")
    lines = run("eval", swapped, gold).stdout.splitlines()
    assert lines[0].split() == ["accuracy", "25.00%"]
    assert ["N", "D", "2", "66.7%"] in map(str.split, lines)
    assert scores(swapped, gold)["many_to_one"] == 100


def test_codes_have_no_exact_accuracy():
    assert "accuracy" not in evaluate([0, 1], [0, 1]) | evaluate(["x", "y"], ["N", "V"])


@given(st.lists(st.tuples(st.sampled_from("NVAX"), st.sampled_from("NVAD")), max_size=30))
def test_each_tag_agrees_with_scikit_learn(tokens):
    predicted, gold = zip(("N", "N"), *tokens, strict=True)
    found = evaluate(predicted, gold, details=True)
    assert found["accuracy"] == pytest.approx(100 * accuracy_score(gold, predicted))
    assert set(found["tags"]) == {*predicted, *gold}
    wanted = precision_recall_fscore_support(
        gold, predicted, labels=list(found["tags"]), average=None, zero_division=0
    )
    for at, row in enumerate(found["tags"].values()):
        own = [row["precision"] / 100, row["recall"] / 100, row["f1"] / 100, row["gold"]]
        assert own == pytest.approx([column[at] for column in wanted])
    assert sum(row["words"] for row in found["confusions"]) == sum(a != b for a, b in tokens)


def test_known_and_unknown_words(write):
    gold, tagged = write("gold", "a/D b/N c/N d/V e/_"), write("tagged", "a/D b/V c/N d/V e/N")
    found = scores(tagged, gold, "--known", write("train", "a b x"))
    assert (found["accuracy"], found["known_accuracy"], found["unknown_accuracy"]) == (75, 50, 100)
    assert (found["known_words"], found["unknown_words"]) == (2, 2)


def test_a_run_with_labels_scores_as_its_output_does(induced, treebank, small, write):
    run("label", induced, treebank, "--out=labels.tsv")
    gold = write("gold", treebank.read_text() + conllu("blorks/NOUN/0/root"))
    direct = scores(induced, gold, "--labels=labels.tsv")
    assert (direct["known_words"], direct["unknown_words"]) == (len(small.ids), 1)
    for format in ("tags", "slash", "conllu"):
        tagged = run("tag", induced, gold, "--labels=labels.tsv", "--to", format).stdout
        assert scores("-", gold, input=tagged)["tags"] == direct["tags"]
    assert "LAS" not in run("eval", "-", gold, input=tagged).stdout
    in_python = evaluate(mitags.load(induced), read_corpus(gold), labels="labels.tsv")
    assert in_python["accuracy"] == direct["accuracy"] > 80
    assert "Score the run itself" in refused("eval", gold, gold, "--labels=labels.tsv")


@pytest.mark.parametrize(
    ("tagged", "options"),
    [
        ("I/PRON don't/AUX\ngo/NOUN ./PUNCT\n", []),
        ("I\tPRON\ndon't\tAUX\n\ngo\tNOUN\n.\tPUNCT\n", []),
        ("PRON AUX\nNOUN PUNCT\n", ["--text=raw"]),
    ],
)
def test_another_tokenisation_by_hand(write, tagged, options):
    write("raw", "I don't\ngo .\n")
    gold = write("gold", "I/PRON do/AUX n't/PART go/VERB ./PUNCT")
    found = scores(write("tagged", tagged), gold, *options)
    assert (found["aligned_words"], found["accuracy"]) == (60, 40)
    assert found["accuracy_on_aligned"] == pytest.approx(200 / 3)
    assert found["tags_f1"] == pytest.approx(100 * 4 / 9)


def test_a_run_tags_the_raw_text_itself(induced, treebank, small, write):
    raw = write("raw", " ".join(map(" ".join, small)).replace(" .", "."))
    assert 50 < scores(induced, treebank, "--text", raw)["aligned_words"] < 90
    assert "aligned_words" not in scores(induced, treebank, "--text", raw, "--tokenize")
    assert "do not line up" in refused("eval", induced, treebank, "--text", write("other", "a b"))


def analysis(text, rng):
    """The text cut into sentences, words and multiword tokens at random, with tags and trees."""
    lines = []
    while text:
        sentence, text, rows, count = text[: (cut := rng.randint(3, 12))], text[cut:], [], 0
        while sentence:
            token, sentence = sentence[: (cut := rng.choice([1, 1, 1, 2]))], sentence[cut:]
            words = rng.choices("abc", k=2) if rng.random() < 0.2 else [token]
            if len(words) > 1:
                rows.append(f"{count + 1}-{count + 2}\t{token}" + "\t_" * 8)
            for word in words:
                head, count = rng.randint(max(1, count - 1), count) if count else 0, count + 1
                tag, relation = rng.choice("NV"), rng.choice(["obj", "nmod", "nmod:poss"])
                rows.append(f"{count}\t{word}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t_")
        lines += [*rows, ""]
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("seed", range(10))
def test_scores_equal_udevals_whatever_the_tokenisation(write, seed):
    rng = random.Random(seed)
    text = "".join(rng.choices("abc", k=300))
    paths = [str(write(name, analysis(text, rng))) for name in ("gold", "system")]
    wanted = udeval.evaluate(*map(udeval.load_conllu_file, paths))
    found = scores(*reversed(paths))
    for own, theirs in {"words_f1": "Words", "tags_f1": "UPOS", "uas": "UAS", "las": "LAS"}.items():
        assert found[own] == pytest.approx(100 * wanted[theirs].f1)


def test_a_parser_scores_as_its_output_does(parser_run, treebank):
    run("parse", parser_run, treebank, "--out=parsed")
    wanted = udeval.evaluate(*map(udeval.load_conllu_file, (str(treebank), "parsed")))
    for predicted in (parser_run, "parsed"):
        found = scores(predicted, treebank)
        assert found["uas"] == pytest.approx(100 * wanted["UAS"].f1)
        assert found["las"] == pytest.approx(100 * wanted["LAS"].f1)
    shown = run("eval", "parsed", treebank)
    assert "LAS" in shown.stdout and "accuracy" not in shown.stdout
    assert "Warning" not in shown.stderr


def test_broken_trees_are_named(write):
    gold = write("gold", conllu("a/D/2/det b/N/0/root"))
    assert "cycle" in run("eval", write("tagged", conllu("a/N/2/x b/N/1/x")), gold).stderr
    assert "cycle" in refused("eval", write("bare", conllu("a/_/2/x b/_/1/x")), gold)


def test_a_model_needs_the_gold_words(induced):
    with pytest.raises(MitagsError, match="gold words"):
        evaluate(Path(induced), [["N"]])


@pytest.mark.parametrize(
    "classes",
    [
        "the 0\nNew_York 1\ncat 1\nruns 2\n",
        "the\t0\nNew_York\t1\ncat\t1\nruns\t2\n",
        '"the"\t"0"\n"New York"\t"1"\n"cat"\t"1"\n"runs"\t"2"\n',
        'My classes\n"word","class"\n"the","0"\n"New York","1"\n"cat","1"\n"runs","2"\n"a","0"\n',
        "\ufeffCount;Class;Word\r\n2;a;the\r\n1;b;cat\r\n1;c;runs\r\n1;b;New York\r\n1;a;an\r\n",
    ],
)
def test_lists_of_classes_as_people_keep_them(write, classes):
    gold = conllu("the/D cat/N runs/V", "the/D NY/N").replace("NY", "New York")
    assert scores(write("classes", classes), write("gold", gold))["one_to_one"] == 100
