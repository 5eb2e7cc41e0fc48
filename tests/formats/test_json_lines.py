import json

import pytest
from support import refused, run

from mitags import MitagsError, read_corpus

ROWS = [
    {"id": "s1", "tokens": ["Dogs", "bark"], "upos": ["NOUN", "VERB"], "xpos": ["NNS", "VBP"]},
    {"id": 2, "tokens": [], "upos": [], "xpos": []},
    {"tokens": ["New York"], "upos": ["PROPN"], "xpos": [None]},
]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_tokens_and_tags_are_read(write):
    path = write("a", "\ufeff" + lines(ROWS).replace("\n", "\r\n\r\n"))
    corpus = read_corpus(path)
    assert list(corpus) == [["Dogs", "bark"], ["New York"]]
    assert corpus.gold.spelled().tolist() == ["NOUN", "VERB", "PROPN"]
    assert read_corpus(path, gold_column="xpos").gold.spelled().tolist() == ["NNS", "VBP", "_"]


def test_trees_are_read(write):
    row = {"tokens": ["Dogs", "bark"], "head": [2, 0], "deprel": ["nsubj", "root"]}
    assert read_corpus(write("a", lines([row]))).trees.heads.tolist() == [2, 0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"tokens": ["a"', "not one whole object"),
        ("[" * 100_000, "not one whole object"),
        ('{"text": "a b"}', "Its keys are: text"),
        ('{"tokens": ["a", 1]}', "1 is not a word"),
        ('{"tokens": ["a", "b"], "tags": ["X"]}', "has 2 words and 1 of 'tags'"),
        ('{"tokens": ["\\ud800"]}', "no character"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_row_is_placed(write, line, message):
    with pytest.raises(MitagsError, match=f"line 4: .*{message}"):
        read_corpus(write("a", lines(ROWS) + line))


def test_each_row_gets_a_row(induced):
    output = run("tag", induced, "-", "--to=jsonl", input=lines(ROWS)).stdout
    rows = list(map(json.loads, output.splitlines()))
    codes = run("tag", induced, "-", input=lines(ROWS)).stdout.splitlines()
    assert [row["tokens"] for row in rows] == [row["tokens"] for row in ROWS]
    assert [row["tags"] for row in rows] == [list(map(int, line.split())) for line in codes]
    assert [row.get("id") for row in rows] == ["s1", "2", None]
    assert all(0 < value <= 1 for value in rows[0]["confidence"])


def test_eval_never_takes_a_rows_gold_for_its_prediction(write):
    gold = write("gold", "Dogs/NOUN bark/VERB\n")
    row = {"tokens": ["Dogs", "bark"], "upos": ["NOUN", "VERB"], "tags": ["NOUN", "NOUN"]}
    assert "upos or tags" in refused("eval", "-", gold, input=lines([row]))
    scores = run("eval", "-", gold, "--predicted-column=tags", "--json", input=lines([row])).stdout
    assert json.loads(scores)["accuracy"] == 50
    row["predicted"] = row.pop("tags")
    assert json.loads(run("eval", "-", gold, "--json", input=lines([row])).stdout)["accuracy"] == 50


def test_any_key_may_hold_the_gold_tags(write):
    path = write("a", lines([{"tokens": ["Ada", "ran"], "pos": [7, 3], "ner": ["B-PER", "O"]}]))
    assert read_corpus(path).gold.names == ["7", "3"]
    assert read_corpus(path, tag_tier="ner").gold.names == ["B-PER", "O"]


@pytest.mark.parametrize("extra", ['"glosses": ["\\ud83d"]', '"translation": "\\ud83d"'])
def test_half_a_character_is_refused_wherever_it_would_be_written(write, extra):
    with pytest.raises(MitagsError, match="line 1: an escape"):
        read_corpus(write("a", f'{{"tokens": ["a"], {extra}}}'))


def test_nan_is_no_tag(write):
    corpus = read_corpus(write("a", '{"tokens": ["a", "b"], "tags": ["X", NaN]}'))
    assert corpus.gold.spelled().tolist() == ["X", "_"]
