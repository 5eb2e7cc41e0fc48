import contextlib
from itertools import chain
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, refused, run

from mitags import MitagsError, read_corpus
from mitags.escaping import spreadsheet

ANY_RUN = ROOT / "tests" / "fixtures" / "format-1" / "prior-1"
GOLD = [
    [("the", "DET"), ("dog", "NOUN"), (",", "PUNCT"), ("runs", "VERB"), (".", "PUNCT")],
    [("#", "SYM"), ('"', "PUNCT"), ("cats", "NOUN"), ("sleep", "VERB"), (".", "PUNCT")],
]


def table(row, top="", before="", after="\n"):
    """`row` has {w} and {t} for a word and its tag, {q} for it in quotes, and {n} and {s}."""

    def rows(sentence, pairs):
        for n, (w, t) in enumerate(pairs, 1):
            quoted = '"' + w.replace('"', '""') + '"'
            yield row.format(w=w, t=t, q=quoted, n=n, m=n - 1, s=sentence) + "\n"

    return top + "".join(before + "".join(rows(*at)) + after for at in enumerate(GOLD, 1))


def pairs(text, **options):
    Path("file").write_text(text, "utf-8", newline="")
    corpus = read_corpus("file", **options)
    names = [*corpus.gold.names, "_"] if corpus.gold else ["_"]
    tags = corpus.split(corpus.gold.ids if corpus.gold else corpus.ids * 0)
    return [
        [(word, names[tag]) for word, tag in zip(*own, strict=True)]
        for own in zip(corpus, tags, strict=True)
    ]


KINDS = {
    "tabs": table("{w}\t{t}"),
    "spaces": table("{w} {t}"),
    "lined up": table("{w:<8}{t}"),
    "comments": table("{w}\t{t}", "# A corpus\n", "# id 1\n#text: the dog\n"),
    "comments and spaces": table("{w} {t}", "# A corpus\n", "# id 1\n# one\n"),
    "tag first": table("{t}\t{w}"),
    "numbered": table("{n} {w} {t}"),
    "numbered, no blank lines": table("{n}\t{w}\t{t}", after=""),
    "sentence numbers": table("{s}\t{w}\t{t}", after=""),
    "no blank lines": table("{w}\t{t}\t{w}", after=""),
    "double spaced": table("{w}\t{t}\n"),
    "conll-2003": table("{w} {t} B-NP O", "-DOCSTART- -X- -X- O\n\n"),
    "conll-2003, german": table("{w} {w} {t} I-NC O"),
    "conll-2009": table("{n}\t{w}\t{w}\t{w}\t{t}\t{t}\t_\t_\t0\t0\tROOT\tROOT\t_\t_"),
    "conll-2012": table("bc/cctv/00 0 {m} {w} {t} (TOP* - -"),
    "conllu plus": table("{n}\t{w}\t{t}\t*", "# global.columns = ID FORM UPOS PARSEME:MWE\n"),
    "conllu plus, no ids": table("{t}\t{w}", "# global.columns = XPOS FORM\n"),
    "short conllu": table("{n}\t{w}\t{w}\t{t}", before="# sent_id = a\n# text = b\n"),
    "vertical": table("{w}\t{t}\t{w}", '<?xml version="1.0"?>\n<doc id="a">\n', "<s>\n", "</s>\n"),
    "vertical, lemma first": table("{w}\t{w}-n\t{t}\n<g/>", "", '<s id="a b">\n', "</s>\n"),
    "header": table("NOTE\t{t}\t{w}", "My corpus\nNote\tPOS\tWord\n"),
    "own header": table("{w}\t{t}", "Wort\tWortart\n"),
    "title": table("{w}\t{t}", "My small corpus\n\n"),
    "csv": table("{q},{t}", "word,tag\n", after=",\n"),
    "csv, no quotes": table("{w},{t}"),
    "semicolons": table('{s};{q};"{t}"', "sentence;word;tag\n", after=""),
    "empty rows": table("{s}.0,{q},{t}\n,,", "sentence,word,tag\n", after=""),
    "one empty row": table("#{s}\t{w}\t{t}", "sent\tword\ttag\n").replace("DET", "DET\n\t\t"),
    "a tab in a note": table("{q},{t},", "word,tag,note\n").replace("DET,", "DET,a\tb"),
    "pasted": table("{w}\t{t}", "```tsv\n") + "```\n",
    "quoted tabs": table('{q}\t"{t}"'),
    "one row with spaces": table("{w}\t{t}").replace("dog\t", "dog "),
    "sentences and a running number": "Sent_ID\tOrder\tWord\tPOS\n"
    + "".join(f"{1 + n // 5}\t{n + 1}\t{w}\t{t}\n" for n, (w, t) in enumerate(chain(*GOLD))),
    "sentence last": table("{w}\t{t}\ts{s}", after=""),
    "any element": table("{w}\t{t}", "", "<frase n=1>\n", "</frase>\n").replace(
        "dog\tNOUN\n", "<name>\ndog\tNOUN\n</name>\n"
    ),
    "numbered comments": table("{w}\t{t}", before="#12\n"),
    "end marks": table("{w}\t{t}", after="EOS\n"),
    "codes before the word": table("0{s} {t} ----NSM- {w} {w}", after=""),
    "word_TAG": "".join(" ".join(map("_".join, sentence)) + "\n" for sentence in GOLD),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_gives_the_same_corpus(kind):
    assert pairs(KINDS[kind]) == GOLD
    assert pairs("\ufeff" + KINDS[kind].rstrip().replace("\n", " \r\n")) == GOLD


@pytest.mark.parametrize("row", ["{w}\t{t}", "{w} {t}", "{w}\t{w}\t{t}"])
def test_tags_in_small_letters(row):
    small = [[(word, tag.lower().replace("sym", "noun")) for word, tag in own] for own in GOLD]
    assert pairs(table(row).lower().replace("sym", "noun")) == small


@pytest.mark.parametrize("block_bytes", [1, 2, 3, 2**16])
def test_a_doubled_carriage_return_is_no_blank_line(monkeypatch, block_bytes):
    monkeypatch.setattr("mitags.formats.files._BLOCK_BYTES", block_bytes)
    assert pairs(KINDS["no blank lines"].replace("\n", "\r\r\n")) == GOLD


def test_untagged_words_and_words_with_spaces():
    assert pairs("a\tDET\nNew York\tPROPN\nis\nit\t_\nso\t\n") == [
        [("a", "DET"), ("New York", "PROPN"), ("is", "_"), ("it", "_"), ("so", "_")]
    ]
    spaced = table("{w} {t}").replace("dog", "big dog").replace("cats", "2\u00a0cats")
    assert [pairs(spaced)[0][1], pairs(spaced)[1][2]] == [
        ("big dog", "NOUN"),
        ("2\u00a0cats", "NOUN"),
    ]
    assert pairs(table("{w}")) == [[(word, "_") for word, _ in own] for own in GOLD]
    assert pairs("<s>\nR&amp;D\tN\n&lt;\tSYM\n</s>\n") == [[("R&D", "N"), ("<", "SYM")]]


@pytest.mark.parametrize("row", ["{w}\t{t}", "{w} {t}", "{w}\t{t}\t{l}", "{t}\t{w}"])
def test_words_in_capitals(row):
    loud = [[(word.upper(), tag) for word, tag in sentence] for sentence in GOLD]
    lines = ("".join(row.format(w=w, t=t, l=w.lower()) + "\n" for w, t in s) for s in loud)
    assert pairs("\n".join(lines)) == loud


def test_rows_that_only_look_like_titles_comments_or_markup_are_kept():
    rows = [("Đà Lạt", "Np"), ("#fun", "_"), ("<cough>", "_"), ("ở", "V"), ("Đà Lạt", "Np")]
    for untagged in ("\t", ""):
        assert pairs("".join(f"{w}\t{t}\n" for w, t in rows).replace("\t_", untagged)) == [rows]
    found = pairs("so\n<cough>\n.\n\n#no\n.\n")
    assert [[word for word, _ in sentence] for sentence in found] == [
        ["so", "<cough>", "."],
        ["#no", "."],
    ]


def test_a_quoted_word_may_start_with_the_separator():
    assert pairs('word;tag\n";-)";SYM\n') == [[(";-)", "SYM")]]


def test_features_are_no_tags_and_a_title_names_any_column():
    rows = "dogs\tdog\tSubst\tNumber=Plur\nruns\trun\tVerbo\tTense=Past\n\nruns\trun\tVerbo\t_\n"
    assert pairs(rows)[0] == [("dogs", "Subst"), ("runs", "Verbo")]
    assert pairs("word,pos,NER\nAda,PROPN,B-PER\n", tag_tier="NER") == [[("Ada", "B-PER")]]


def test_lemmas_in_runs_name_no_sentences():
    assert len(pairs("a\ta\tDT\ncat\tcat\tNN\ncats\tcat\tNNS\nsit\tsit\tVB\nsits\tsit\tVBZ\n")) == 1


def test_a_title_is_skipped_when_the_user_says_so():
    assert pairs(table("{w}\t{t}", "Sana\tLuokka\n"), skip_rows=1) == GOLD
    assert pairs(table("{w}\t{t}", "Sana\tLuokka\n"), skip_rows=0)[0][0] == ("Sana", "Luokka")


WORDS = ["dog", "cats", "runs", "New York", "#", "#tag", "<x>", '"', '"a', 'a"', ",", ";", "1,5"]
WORDS += [".", "EOS", "word", "form", "'", "7", "=A1", "-", "猫", "NASA"]


@settings(max_examples=400)
@given(
    st.lists(
        st.tuples(st.sampled_from(WORDS), st.sampled_from(["NOUN", "VERB", "Np", "ADJ"])),
        min_size=2,
        max_size=12,
    ),
    st.sampled_from("\t,;"),
    st.sampled_from([[], [("word", "tag")]]),
    st.booleans(),
)
def test_a_table_that_is_read_has_lost_no_row(rows, separator, header, is_quoted):
    if is_quoted or separator != "\t":
        text = spreadsheet([*header, *rows], separator)
    else:
        text = "".join(f"{word}\t{tag}\n" for word, tag in [*header, *rows])
    with contextlib.suppress(MitagsError):
        assert list(chain(*pairs(text, format="columns"))) == rows


def test_the_options_settle_what_is_unclear():
    unclear = table("{w}\tsome\t{t}x").lower()
    with pytest.raises(MitagsError, match=r"(?s)column 2 or 3.*\[3\]\n +the +some +detx.*`tag_col"):
        pairs(unclear)
    assert pairs(unclear, tag_column=3)[0][0] == ("the", "detx")
    assert pairs(unclear, word_column=2, tag_column=1)[0][0] == ("some", "the")
    assert pairs("a b\nc d\n", format="columns") == [[("a", "b"), ("c", "d")]]
    for options in ({"tag_column": 4}, {"word_column": 0}, {"word_column": 1, "format": "text"}):
        with pytest.raises(MitagsError, match="_column`"):
            pairs(unclear, **options)


@pytest.mark.parametrize(
    "text",
    [
        "the dog runs .\na cat sleeps .\n\nthe dog sleeps .\n",
        "the dog\n\na cat\n\n" * 9,
        "the dog\n" * 30,
        "THE DOG RUNS\nA CAT SLEEPS\n",
        "a\n.\n!\ndog\n",
        "the\tdog\truns\na\tcat\nit\tis\tso\tbig\n",
        "1 the dog runs\n2 a cat\n3 it is so\n",
        "Well, I do\nYes, I see\n",
        "học_sinh đi_học\nsinh_viên học_bài ở nhà\n",
        "<s> the dog runs </s>\n<s> a cat </s>\n",
        "<unk> runs\n<unk> <unk> dog\n",
        '[ " Hi " ] he said\n{ a } b\n',
        "the word tag\nis so\n",
        "BZh is a prefix\n",
        "I saw it\nI ate it\nA cat sat\n",
        "We like NASA\nThey hate IBM\n",
        "AC/DC\n",
    ],
)
def test_text_stays_text(text):
    expected = [[(word, "_") for word in line.split()] for line in text.splitlines() if line]
    assert pairs(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("the dx\ndog nx\ncat nx\n\na dx\ncow nx\n", "(?s)could be columns.*`format='columns'`"),
        ("the 9\ndog 5\ncat 4\ncow 1\nowl 1\n", "could be columns"),
        ("the dog runs\tder Hund rennt\na cat\teine Katze\n", "sentences in its cells"),
        ("ek\\N_NN do\\N_NN ja\\V_VM\n", "several parts"),
        ("A/a/DET dog/dog/NOUN ran/run/VERB\nIt/it/PRON is/be/AUX so/so/ADV\n", "several parts"),
        ("=====\n[ A/DT dog/NN ]\nran/VBD\n", "'=====' is not word/TAG"),
        ("#FORMAT=WebAnno TSV 3.3\n1-1\t0-1\ta\tDT\n", "WebAnno"),
        ("before\tword\tafter\tanswer\na\tdog\t.\tN\n", "sheet of questions"),
        (table("{w}\t{t}", "Sana\tLuokka\n"), "(?s)header on line 1.*`skip_rows=1`"),
        (table("{w}\t{t}").lower().replace("the", "Sana\tLuokka\nthe"), "header on line 1"),
        (table("{w}\t{t}", "My corpus\n"), "(?s)title.*`skip_rows=0`"),
        ("the|DET dog|NOUN runs|VERB\n", r"word\|TAG"),
        ("word,tag\na,DET\n1,000,NUM\n", "line 3: found 3 columns"),
        (table("{w} {t}") + "this is prose\n", "line 13: found 3 columns"),
        (table("{n}\t{w}\t{t}") + "1\t\tX\n", "line 13: column 2 has no word"),
        (table("{w}\t{t}") + '"two\nlines"\tX\n', "line 13: a cell holds a tab or a line break"),
        (KINDS["conllu plus"] + "1\tdog\n", "line 14: found 2 columns"),
        ("the_DET dog_NOUN runs ._PUNCT\n", "'runs' is not word_TAG"),
    ],
)
def test_what_is_unclear_or_broken_is_named(text, message):
    with pytest.raises(MitagsError, match=message):
        pairs(text)


def test_joined_tags():
    assert pairs("2\u00a01/2/NUM a/DET\u00a0dog/N\n") == [
        [("2\u00a01/2", "NUM"), ("a", "DET"), ("dog", "N")]
    ]
    assert pairs("New_York_NNP and/or_CC __SYM so__\n") == [
        [("New_York", "NNP"), ("and/or", "CC"), ("_", "SYM"), ("so", "_")]
    ]


@pytest.mark.parametrize("kind", ["tabs", "word_TAG"])
def test_tokenize_overrides_a_guess_and_says_so(kind, caplog):
    assert any("DET" in word for word, _ in pairs(KINDS[kind], tokenize=True)[0])
    assert "reads it as raw" in caplog.text


def test_a_runs_own_tokeniser_gives_way_only_to_what_is_surely_tagged():
    raw_run = ROOT / "tests" / "fixtures" / "tokenized" / "run"
    assert len(run("tag", raw_run, "-", input=KINDS["word_TAG"]).stdout.split()) == 10
    assert "No/" in run("tag", raw_run, "-", "--to=slash", input="Yes/No 1/2/2020 km/h").stdout


def test_columns_are_written_and_read_back(write):
    gold = write("gold", KINDS["tabs"])
    result = run("tag", ANY_RUN, gold, "--to=columns")
    assert result.stderr.endswith("as columns, with words in column 1 and tags in column 2.\n")
    codes = run("tag", ANY_RUN, gold, "--quiet")
    assert not codes.stderr
    assert pairs(result.stdout) == [
        [(word, code) for (word, _), code in zip(own, line.split(), strict=True)]
        for own, line in zip(GOLD, codes.stdout.splitlines(), strict=True)
    ]
    assert all(0 < float(row.split()[2]) <= 1 for row in result.stdout.split("\n") if row)
    assert run("eval", "file", gold).stdout == run("eval", ANY_RUN, gold).stdout
    run("label", ANY_RUN, gold, "--out=labels.tsv")
    named = run("tag", ANY_RUN, gold, "--to=columns", "--labels=labels.tsv").stdout
    assert named.startswith("the\tDET\t")
    assert "only 2 columns" in refused("tag", ANY_RUN, gold, "--word-column=3")


NOISE = st.lists(st.sampled_from([*'\t\n ,;"#<>/_1.A²\u00a0\r', "word", "</s>", "1-2"]), max_size=6)


@settings(max_examples=500)
@given(st.sampled_from(list(KINDS.values())), st.sampled_from([None, 1, 2]), st.data())
def test_damaged_columns_are_read_or_refused(text, column, data):
    for _ in range(data.draw(st.integers(1, 3))):
        at, cut = data.draw(st.integers(0, len(text))), data.draw(st.sampled_from([0, 2, 9, 999]))
        text = text[:at] + "".join(data.draw(NOISE)) + text[at + cut :]
    with contextlib.suppress(MitagsError):
        assert all(own and all(map(all, own)) for own in pairs(text, tag_column=column))


def test_a_new_document_ends_a_sentence_of_the_same_number():
    rows = "<doc id={0}>\n1\tthe\tDET\n1\t{0}\tNOUN\n</doc>\n"
    text = "sentence_id\tword\ttag\n" + rows.format("dog") + rows.format("cat")
    assert pairs(text) == [[("the", "DET"), (noun, "NOUN")] for noun in ("dog", "cat")]
