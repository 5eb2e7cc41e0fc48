import gzip

import pytest
from field_files import ELAN, eaf, read, shown

from mitags import MitagsError, read_corpus

SENTENCES = ["kurim/n/dog-PL tasu/v/3-sleep .", "kuri na-su ?", "mi tasu , t'a"]


@pytest.mark.parametrize("tier", [None, "tx@*", "tx", "word@*"])
def test_speakers_are_read_in_order_of_time_with_or_without_their_words(write, tier):
    expected = SENTENCES[::2] if tier == "word@*" else SENTENCES
    assert shown(write("a.eaf", ELAN), tier=tier) == expected


def test_notes_reach_the_corpus(write):
    assert read_corpus(write("a.eaf", ELAN)).notes == [
        ("tale.1", "Ana", "The dogs <sleep>."),
        ("tale.2", "Ben", ""),
        ("tale.3", "Ana", "I sleep"),
    ]


@pytest.mark.parametrize("speaker", ["P", "S", "Word"])
def test_a_speakers_name_changes_no_tiers_role(write, speaker):
    text = eaf(
        (f"Transcription {speaker}", "top", None, [(0, 900, "mi su")]),
        (f"{speaker}_POS", "same", f"Transcription {speaker}", ["pro v"]),
    )
    text = text.replace("<TIER ", f'<TIER PARTICIPANT="{speaker}" ')
    assert shown(write("a.eaf", text)) == ["mi/pro su/v"]


def test_a_compressed_text_has_its_plain_name(write):
    assert read(write("tale.eaf.gz", gzip.compress(ELAN.encode())))[0].document == "tale"


def test_morphemes_can_be_the_tokens(write):
    first = shown(write("a.eaf", ELAN), tier="mb@*")[0]
    assert first == "kuri/n/dog -m/sfx/-PL ta-/pfx/3- su/v/sleep"


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("timed", [(0, "x", "a"), ("x", "y", "b"), ("y", 10, "c"), (10, "z", "d"), ("z", 20, "e")]),
        ("inside", [(1, 2, "a"), (3, 4, "b"), (4, 9, "c"), (11, 12, "d"), (13, 19, "e")]),
    ],
)
def test_words_that_are_tied_by_time(write, kind, words):
    text = eaf(
        ("Transcription", "top", None, [(0, 10, "a b c"), (10, 20, "d e")]),
        ("Words", kind, "Transcription", words),
        ("Part of Speech", "same", "Words", list("VWXYZ")),
    )
    assert shown(write("a.eaf", text)) == ["a/V b/W c/X", "d/Y e/Z"]


def test_a_word_has_a_tag_only_if_its_analyses_agree(write):
    text = eaf(
        ("orth", "top", None, [(0, 9, "a b c")]),
        ("word", "parts", "orth", [["a", "b", "c"]]),
        ("lemma", "parts", "word", [["a1", "a2"], ["b"], ["c"]]),
        ("pos", "parts", "lemma", [["N"], ["N"], ["N", "V"], ["?"]]),
    )
    assert shown(write("a.eaf", text)) == ["a/N b c"]


def test_the_tiers_that_elan_makes_from_flex(write):
    text = eaf(
        ("A_phrase-segnum-en", "top", None, [(0, 9, "1")]),
        ("A_phrase-gls-en", "same", "A_phrase-segnum-en", ["I sleep"]),
        ("A_word-txt-qaa", "parts", "A_phrase-segnum-en", [["mi", "su"]]),
        ("A_word-gls-eng", "same", "A_word-txt-qaa", ["I", "sleep"]),
        ("A_word-pos-en", "same", "A_word-txt-qaa", ["pro", "v"]),
        ("A_morph-txt-qaa", "parts", "A_word-txt-qaa", [["mi"], ["su"]]),
        ("A_morph-msa-en", "same", "A_morph-txt-qaa", ["pers", "vi"]),
    )
    path = write("a.eaf", text)
    assert shown(path) == ["mi/pro/I su/v/sleep"]
    assert read(path)[0].notes == ("1", "A", "I sleep")
    assert shown(path, tag_tier="*msa*") == ["mi/pers/I su/vi/sleep"]


def test_one_annotation_may_gloss_a_whole_utterance(write):
    text = eaf(
        ("default", "top", None, [(0, 9, "kurim su."), (10, 19, "mi su")]),
        ("gloss", "same", "default", ["dog -PL sleep", "too many of them"]),
    )
    assert shown(write("a.eaf", text)) == ["kurim/_/dog-PL su/_/sleep .", "mi su"]


def test_an_unclear_file_lists_its_tiers(write):
    text = eaf(("qaa", "top", None, [(0, 9, "mi su")]), ("deu", "same", "qaa", ["ich schlafe"]))
    path = write("a.eaf", text)
    with pytest.raises(MitagsError, match=r"(?s)qaa  mi su\n  deu  ich schlafe.*`tier`"):
        read(path)
    assert shown(path, tier="qaa") == ["mi su"]
    for option in ("tier", "tag_tier", "gloss_tier"):
        with pytest.raises(MitagsError, match=rf"(?s)no tier 'nope'.*qaa.*`{option}`"):
            read(path, **{"tier": "qaa", option: "nope"})


def test_two_transcriptions_are_never_mixed(write):
    with pytest.raises(MitagsError, match="same utterances"):
        read(write("a.eaf", ELAN), tier="*@Ana")


def test_parents_that_go_round_are_refused(write):
    text = ELAN.replace('TIER_ID="ref@Ana"', 'PARENT_REF="mb@Ana" TIER_ID="ref@Ana"')
    with pytest.raises(MitagsError, match="go round"):
        read(write("a.eaf", text))


def test_word_chars_apply_to_utterances_and_are_kept(write):
    path = write("a.eaf", eaf(("tx", "top", None, [(0, 9, "ma: su")])))
    corpus = read_corpus(path, tokenize=True, word_chars=":")
    assert (list(corpus), corpus.tokenizer.word_chars) == ([["ma:", "su"]], ":")
    assert list(read_corpus(path)) == [["ma", ":", "su"]]


def test_a_folder_skips_what_elan_keeps_beside_a_file(write):
    write("texts/a.eaf", ELAN)
    write("texts/a.eaf.001", ELAN)
    write("texts/a.pfsx", '<?xml version="1.0"?>\n<preferences version="1.1">\n</preferences>')
    write("texts/a.wav", b"RIFF....WAVEfmt ")
    assert shown("texts") == shown("texts", format="elan") == SENTENCES
