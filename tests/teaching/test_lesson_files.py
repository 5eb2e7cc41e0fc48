"""What `teach` learns from files, and what it never loses."""

import json
import shutil
from itertools import chain
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from support import ROOT, refused, run

import mitags

SHEET = "sentence\tposition\tbefore\tword\tafter\tsuggestion\tanswer\n"
SHEET += "1\t3\tThe dog\truns\thome .\tNOUN\tVERB\n2\t2\tA\tcat\tsleeps .\tVERB\tNOUN\n"
TAGS = "The/D dog/N runs/V ./P\nA/D cat/N sees/V the/D bird/N ./P\n"


def teach(*arguments, out="tagger", input=None):
    return run("teach", *arguments, "--out", out, "--no-report", input=input)


def lessons(path="tagger"):
    return mitags.load(path).lessons


def tagged(text, tagger="tagger"):
    return run("tag", tagger, "-", input=text).stdout.split()


@pytest.mark.parametrize(
    "text",
    [
        "the\tthe\tDT\ndog\tdog\tNN\ndogs\tdog\tNNS\n",
        "the\tDT\t5021\ndog\tNN\t31\ndogs\tNNS\t12\n",
        "the\tDT\tder\ndog\tNN\tHund\ndogs\tNNS\tHunde\n",
        "lx\tps\tge\nthe\tDT\tder\ndog\tNN\tHund\ndogs\tNNS\tHunde\n",
    ],
)
def test_a_dictionary_gives_its_tags_alone(induced, write, text):
    teach(induced, "--dictionary", write("words.tsv", text))
    assert lessons().dictionary == {"the": ["DT"], "dog": ["NN"], "dogs": ["NNS"]}


@pytest.mark.parametrize("option", ["--dictionary", "--lexicon"])
def test_an_unclear_word_list_is_settled_by_naming_its_columns(induced, write, option):
    words = write("words.tsv", "cat\tnom\tchat\ndog\tnom\tchien\nrun\tverbe\tcourir\n")
    assert "--tag-column" in refused("teach", induced, option, words, "--out=x")
    teach(induced, option, words, "--tag-column=2")
    assert set(chain(*getattr(lessons(), option[2:]).values())) == {"nom", "verbe"}


def test_a_taught_tag_with_a_bar_stays_whole_in_a_dictionary(induced, write):
    words = write("words.tsv", 'word\ttag\nsees\t"VERB|Number=Sing"\n')
    teach(induced, write("tags", "dog/NOUN runs/VERB|Number=Sing\n"), "--dictionary", words)
    assert tagged("dog sees")[1] == "VERB|Number=Sing"


def test_a_slip_is_named_by_its_row_and_nothing_else_is_warned_of(induced, write):
    said = teach(induced, write("sheet.tsv", SHEET + "3\t2\tA\tbird\t.\tNOUN\tNOUM\n")).stderr
    assert said.count("Warning") == 1 and "line 4: 'NOUM' looks like a slip for NOUN" in said


def test_an_answer_outside_the_declared_tags_is_refused_with_its_row(induced, write):
    sheet, tags = write("sheet.tsv", SHEET), write("tags.txt", "VERB\nN\n")
    assert "line 3: 'NOUN' is not" in refused("teach", induced, sheet, "--tags", tags, "--out=x")
    teach(induced, "--tags", tags, write("some", "dog/N runs/VERB\n"))
    assert mitags.load("tagger").classes_.tolist() == ["N", "PUNCT", "VERB"]
    assert "line 3: 'NOUN' is not" in refused("teach", "tagger", sheet, "--out=x")


def test_a_piped_sheet_teaches_its_answers(induced):
    teach(induced, "-", input=SHEET)
    assert list(lessons().tagged_words()) == [("runs", "VERB"), ("cat", "NOUN")]


def test_ask_leaves_punctuation_alone(induced, treebank, write):
    teach(induced, write("tags", "The/d dog/n runs/v\n"))
    rows = run("ask", "tagger", treebank, "--n=500").stdout.splitlines()
    assert len(rows) > 50 and all(row.split("\t")[3] not in ".,!?" for row in rows)


def labels(induced, write, *rows):
    header = f"kind\tkey\tname\nmodel\t{mitags.load(induced).fingerprint_}\t\n"
    return write("labels.tsv", header + "".join("\t".join(row.split()) + "\n" for row in rows))


def test_a_few_names_say_how_much_is_unnamed(induced, write):
    said = teach(induced, "--labels", labels(induced, write, "code 0 DEM", "code 1 TO")).stderr
    assert "10 of the 12 codes are unnamed, and they hold" in said


def test_a_named_word_is_that_spelling_alone(induced, write):
    teach(induced, write("tags", TAGS), "--labels", labels(induced, write, "word us PRON"))
    tagger = mitags.load("tagger")
    lower, upper = (p[1].max() for p in tagger.predict_proba([["the", "us"], ["the", "US"]]))
    assert tagged("the us")[1] == "PRON" and lower == 1 > upper


def edited(text, old, new):
    assert old in text
    return text.replace(old, new, 1)


def test_a_taggers_own_output_teaches_only_the_edits(induced, treebank, write):
    teach(induced, write("tags", TAGS))
    output = run("tag", "tagger", treebank, "--to=columns").stdout
    write("out.tsv", once := edited(output, "\tN\t", "\tEDIT\t"))
    said = teach("tagger", "out.tsv", out="second")
    assert "--checked" in said.stderr and "Estimated accuracy" not in said.stdout
    assert lessons("second").tags.total() == 11 and lessons("second").tags["EDIT"] == 1
    write("out.tsv", edited(once, "\tV\t", "\tEDIT\t"))
    teach("second", "out.tsv", out="third")
    assert lessons("third").tags.total() == 12
    assert "--checked" in refused("teach", induced, "out.tsv", "--out=x")
    teach("tagger", "out.tsv", "--checked", out="checked")
    assert lessons("checked").tags.total() > 1000


def test_a_draft_that_is_taught_again_undoes_its_own_edits_and_no_others(induced, write):
    teach(induced, write("tags", TAGS))
    draft = run("tag", "tagger", "-", "--to=columns", input="The bird runs .").stdout
    teach("tagger", write("draft", edited(draft, "\tD\t", "\tEDIT\t")), "--force")
    teach("tagger", write("answer", "The/_ bird/MINE runs/_ ./_\n"), "--force")
    teach("tagger", write("draft", draft), "--force")
    assert lessons().sentences["The", "bird", "runs", "."] == ["D", "MINE", "_", "_"]


def test_tags_that_were_taught_before_are_not_counted_as_edits(induced, write):
    teach(induced, write("tags", TAGS))
    text = write("text", "The dog runs .\nThe bird runs .\n")
    draft = run("tag", "tagger", text, "--to=vertical").stdout
    assert "learned: 0 of its tags" in teach("tagger", write("draft", draft), "--force").stderr


def test_a_short_draft_is_known_with_a_header_and_a_note(induced, write):
    teach(induced, write("tags", TAGS))
    text = "My fox sleeps here .\nThe cat runs .\nA dog sees a fox .\n"
    first, *rows = run("tag", "tagger", "-", "--to=columns", input=text).stdout.splitlines()
    word, _, confidence = first.split("\t")
    noted = ["word\ttag\tconfidence\tnote", f"{word}\tEDIT\t{confidence}\task Ada", *rows]
    teach("tagger", write("draft.tsv", "\n".join(noted)), out="second")
    assert lessons("second").word_tags - lessons().word_tags == {("My", "EDIT"): 1}


@pytest.mark.parametrize("format", ["columns", "conllu", "vertical", "jsonl"])
def test_marked_output_teaches_the_kept_tags_and_the_edits(induced, write, format):
    teach(induced, write("tags", TAGS))
    text = write("text", "My/D fox/N sleeps/V here/MINE\nThe/_ cat/_ runs/_ ./_\nA/_ dog/_ ./_\n")
    output = run("tag", "tagger", text, "--keep-tags", "--to", format).stdout
    start, _, end = output.rpartition("N")
    teach("tagger", write("out", f"{start}EDIT{end}"), out="second")
    added = lessons("second").word_tags - lessons().word_tags
    assert [word for word, _ in added] == ["My", "fox", "sleeps", "here", "dog"]


def test_corrections_in_a_tier_of_guesses_are_found(induced, write):
    teach(induced, write("tags", TAGS))
    text = write("text.txt", "\\_sh v3.0  400  Text\n\n\\ref 1\n\\tx The bird runs\n")
    output = run("tag", "tagger", text, "--to=source").stdout
    teach("tagger", write("out", edited(output, " V", " P")), "--tag-tier=mitags", out="second")
    assert lessons("second").word_tags - lessons().word_tags == {("runs", "P"): 1}


def test_output_with_no_confidences_is_known_by_its_coin_tosses(induced, treebank, write):
    teach(induced, write("tags", TAGS))
    output = run("tag", "tagger", treebank, "--to=slash").stdout
    teach("tagger", write("out.txt", edited(output, "/N", "/EDIT")), out="second")
    assert lessons("second").tags.total() == 11


def test_tags_in_xpos_are_taught_back(induced, write):
    teach(induced, write("tags", TAGS))
    write("out.conllu", run("tag", "tagger", "-", "--to=conllu", input="The cat runs .").stdout)
    teach(induced, "out.conllu", "--checked", out="second")
    assert set(lessons("second").tags) == {"D", "N", "V", "P"}


def test_a_tag_map_reaches_every_kind_of_lesson(induced, write):
    words, names = write("words.tsv", "sees\tVERB\nbig\tADJ\n"), write("map", "VERB V\nNOUN N\n")
    teach(induced, write("sheet.tsv", SHEET), "--dictionary", words, "--tag-map", names)
    assert lessons().tags == {"V": 2, "N": 1, "ADJ": 1}
    teach("tagger", "--tag-map", write("merge", "ADJ V\n"), "--force")
    assert lessons().tags == {"V": 3, "N": 1}
    run("ask", "tagger", write("text", "a dog\n"), "--out=sheet.tsv", "--force")


def test_force_never_loses_lessons(induced, treebank, write):
    teach(induced, write("tags", TAGS))
    before, other = mitags.load("tagger").fingerprint_, write("other", "A/D fox/N\n")
    for command in (
        ["teach", induced, other],
        ["baseline", "brown", treebank],
        ["induce", treebank],
    ):
        for force in ([], ["--force"]):
            assert "would lack, so even --force" in refused(*command, "--out=tagger", *force)
    for tagger in (mitags.load(induced), mitags.teach(mitags.load(induced), [[("a", "D")]])):
        with pytest.raises(mitags.MitagsError, match="would lack"):
            tagger.save("tagger", force=True)
    assert mitags.load("tagger").fingerprint_ == before
    teach(induced, "tags", other, "--force")
    assert lessons().tags.total() == 12


def test_force_never_loses_answers_or_names(induced, treebank, write):
    sheet, names = write("sheet.tsv", SHEET), labels(induced, write, "code 0 MINE")
    for out in (sheet, names):
        for command in ("ask", "tag", "label"):
            assert "would be lost" in refused(command, induced, treebank, "--out", out, "--force")
    teach(induced, sheet)
    write("sheet.tsv", SHEET.replace("VERB\tNOUN", "VERB\tPROPN"))
    assert "would be lost" in refused("ask", "tagger", treebank, "--out", sheet, "--force")
    teach("tagger", sheet, "--force")
    for _ in range(2):
        run("ask", "tagger", treebank, "--out", sheet, "--force")
        run("label", induced, treebank, "--out=same.tsv", "--force")


@pytest.mark.parametrize("name", ["lessons.tsv", "lessons.csv", "lessons.xlsx"])
def test_exported_lessons_teach_the_same_tagger(induced, treebank, write, name):
    tags = write("tags", TAGS + "=A1/N '007/N '=x/N 007/1.50 #x/_ \"/P\n")
    sheet = write("sheet.tsv", SHEET + "3\t1\t\tWho\t?\tX\t\n")
    given = {
        "--dictionary": write("words.tsv", "word\ttag\nrun\tN,V\nNew York\tproper noun\n"),
        "--lexicon": write("lexicon.sfm", "\\lx walk\n\\ps V\n\\lx -s\n\\ps plural mark\n"),
        "--labels": labels(induced, write, "code 0 N", "code 3 V", "word us D"),
        "--tags": write("set", "D\nN\nV\nP\nNOUN\nVERB\n1.50\nproper noun\nunused\n"),
    }
    teach(induced, tags, sheet, *(part for option in given.items() for part in option))
    run("export", "tagger", "--lessons", "--out", name)
    teach(induced, name, out="again")
    first, again = mitags.load("tagger"), mitags.load("again")
    assert again.lessons == first.lessons and again.fingerprint_ == first.fingerprint_
    run("baseline", "brown", treebank, "--out=other")
    assert "codes of another run" in refused("teach", "other", name, "--out=x")
    assert "never taught" in refused("export", induced, "--lessons")


def test_a_workbook_shows_what_the_text_says_and_teaches_its_answers(induced, write):
    notes = "# sent_id = story.1\n# text_en = Agent 007 runs\n"
    rows = [("=A1", "agent"), ("007", "secret name"), ("tamal", "3SG-run")]
    lines = (f"{n}\t{w}" + "\t_" * 7 + f"\tGloss={g}\n" for n, (w, g) in enumerate(rows, 1))
    text = write("text.conllu", notes + "".join(lines))
    run("ask", induced, text, "--out=questions.xlsx")
    book = openpyxl.load_workbook("questions.xlsx")
    titles, *rows = book.active.rows
    cells = [dict(zip((title.value for title in titles), row, strict=True)) for row in rows]
    assert {row["word"].value for row in cells} >= {"=A1", "tamal"}
    assert all(row["word"].data_type == "s" and row["word"].font.b for row in cells)
    (row,) = (row for row in cells if row["word"].value == "tamal")
    shown = [row[title].value for title in ("reference", "gloss", "translation")]
    assert shown == ["story.1", "3SG-run", "Agent 007 runs"]
    (choice,) = book.active.data_validations.dataValidation
    assert row["answer"].coordinate in choice and ("VERB",) in book["tags"].values
    row["answer"].value = "VERB"
    book.save("questions.xlsx")
    assert "would be lost" in refused("ask", induced, text, "--out=questions.xlsx", "--force")
    teach(induced, "questions.xlsx")
    assert lessons().sentences == {("=A1", "007", "tamal"): ["_", "_", "VERB"]}
    assert lessons().glosses == {("=A1", "007", "tamal"): ["agent", "secret name", "3SG-run"]}


def test_a_released_taggers_lessons_open_whole():
    shutil.copytree(ROOT / "tests/fixtures/format-2/teach-1", "old")
    taught = json.loads(Path("old/metrics.json").read_text())["teaching"]["taught"]
    assert lessons("old").sizes().items() >= taught.items()
    teach("old", "--force", out="old")
    assert lessons("old").sizes().items() >= taught.items()


def test_review_finds_slips_and_then_unsure_guesses(induced, treebank, small, write):
    tags = [np.array(small.gold.names)[row].tolist() for row in small.split(small.gold.ids)]
    slips = {(3, 1), (17, 0), (31, 2)}
    for sentence, position in slips:
        tags[sentence][position] = "ADP" if tags[sentence][position] != "ADP" else "NOUN"
    rows = (map("/".join, zip(*row, strict=True)) for row in zip(small[:60], tags, strict=False))
    teach(induced, write("tags", "".join(" ".join(row) + "\n" for row in rows)))
    header, *rows = run("ask", "tagger", treebank, "--review", "--n=12").stdout.splitlines()
    cells = [row.split("\t") for row in rows]
    assert header.endswith("your tag\tsuggestion\tanswer") and not cells[-1][-3]
    assert {(int(row[0]) - 1, int(row[1]) - 1) for row in cells[:3]} == slips
    # One is corrected, one is confirmed, and one is passed over. None comes back.
    answered = [rows[0] + cells[0][-2], rows[1] + cells[1][-3], rows[2]]
    said = teach("tagger", write("review.tsv", "\n".join([header, *answered])), "--force").stdout
    again = run("ask", "tagger", "--review").stdout
    assert "answer" not in said and not any("\t".join(row[1:5]) in again for row in cells[:3])
    assert tagged(" ".join(small[int(cells[0][0]) - 1]))[int(cells[0][1]) - 1] == cells[0][-2]
