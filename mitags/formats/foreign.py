"""Files that mitags does not read: what each one is, and how to get its text out."""

import re

from mitags.errors import MitagsError
from mitags.formats.titles import bare_title

_AS_LEXICON = "Give it to `mitags teach` as `lexicon`."
_AS_TEXT = "Save it as plain text (.txt) in UTF-8."
_AS_TABLE = "Save it as .xlsx, .ods or CSV."
_UNPACK = "Unpack it, and give the folder."
_EXTRACT = "Write its text to a file, one sentence or paragraph a line."

_PICTURE = rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP"
_SOUND = rb"(RIFF|RF64)....WAVE|FORM....AIF[FC]|OggS\0|fLaC[\0\x80]|ID3[\2-\4]|\xff\xfb"
_VIDEO = rb"\0...ftyp|\0\0\x01[\xb3\xba]|RIFF....AVI |\x1a\x45\xdf\xa3"

# Each kind has a pattern, a name and a remedy. The first that matches counts.
_BINARY = [
    (rb"PK\x03\x04.*(xl/|opendocument\.spreadsheet)", "a spreadsheet's own file", _AS_TABLE),
    (rb"PK\x03\x04.*(word/|opendocument\.text)", "a word processor's file", _AS_TEXT),
    (
        rb"PK\x03\x04.*\[Content_Types\]|\xd0\xcf\x11\xe0",
        "a word processor's or a spreadsheet's own file",
        "Save it as plain text, or as CSV if it is a table, in UTF-8.",
    ),
    (rb"PK\x03\x04", "a zip archive", _UNPACK),
    (rb".{257}ustar[ \0]", "a tar archive", _UNPACK),
    (
        rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd",
        "a 7z, RAR or Zstandard archive",
        "Unpack it first.",
    ),
    (rb"%PDF-\d", "a PDF", "Get its text out first, with pdftotext for example."),
    (rb"\{\\rtf\d", "a word processor's RTF file", _AS_TEXT),
    (rb"PAR1\x15|SQLite format 3\0", "a Parquet or SQLite file", _EXTRACT),
    (b"|".join([_PICTURE, _SOUND, _VIDEO]), "a picture or a recording", _EXTRACT),
]
_MARKUP = [
    (r"<lift(-ranges)?\b", "a LIFT lexicon", _AS_LEXICON),
    (r"<languageproject\b", "a whole FLEx project", "Export its texts as FLExText."),
    (r"(?i)<!DOCTYPE html|<html\b", "an HTML page", _AS_TEXT),
    (r"", "XML", _EXTRACT),
]
_USFM = r"\\id [0-9A-Z]{3}\b.*^\\[cv] \d"
_LATEX = r".*^\\(documentclass|begin\{)"
_TEXT = [
    (_USFM, "Scripture in USFM", _EXTRACT),
    (_LATEX, "LaTeX", _EXTRACT),
    (r'\[?\s*\{\s*"[^"\n]*"\s*:|(\[\s*)+"[^"\n]*"(,|\s*\]\s*[,\]\n])', "JSON", _EXTRACT),
    (r"\[[\[(]{1,2}'[^\n]+', ", "a list as Python prints it", _EXTRACT),
    (r'File type = "ooTextFile', "a Praat TextGrid", _EXTRACT),
    (r"WEBVTT|\d+\n[\d:,]+ --> ", "a file of subtitles", _EXTRACT),
    (r"#FORMAT=WebAnno", "WebAnno's or INCEpTION's own TSV", "Export it as CoNLL-U."),
    (r"word\tcode\tcount\tconfidence\n", "a run's clusters.tsv", "Give the run's text."),
    (r'"?kind\W{1,3}key\W{1,3}name"?\n', "a labels.tsv", "Give it as `labels`."),
    (r"ID,[^\n]*\bLanguage_ID\b[^\n]*\bHeadword\b", "a CLDF dictionary", _AS_LEXICON),
    (r"@(UTF8|Begin)\n", "a CHAT transcript", _EXTRACT),
]
_SHEET_TITLES = frozenset({"before", "after", "suggestion", "answer", "position"})
_TOOLBOX_FIELD = re.compile(r"\\[\w+-]+(\s|$)")
_XML_START = re.compile(r"<(\?xml|(?i:!DOCTYPE)|!--)|<[A-Za-z][\w:.-]*\s+[\w:-]+\s*=")
# Language models' texts have <s> and </s> as words.
_XML_ELEMENT = re.compile(r"<(?!s>\s|unk>)([A-Za-z][\w:.-]*)>")


class ForeignFileError(MitagsError):
    """A file is of a kind that mitags does not read."""


class SheetError(ForeignFileError):
    """A sheet of questions was given as a corpus, and its suggestions would pass for gold tags."""


def refuse_binary(start: bytes, source: str) -> None:
    for signature, kind, remedy in _BINARY:
        if re.match(signature, start, re.DOTALL):
            raise ForeignFileError(f"{source} is {kind}, which mitags does not read. {remedy}")


def refuse_markup(sample: list[str], source: str) -> None:
    text = "\n".join(sample)
    element = _XML_ELEMENT.match(text)
    is_xml = element and (f"</{element[1]}>" in text or _XML_ELEMENT.match(text, element.end() + 1))
    if is_xml or _XML_START.match(text):
        raise next(_refusal(source, *named) for sign, *named in _MARKUP if re.search(sign, text))


def is_sheet(sample: list[str]) -> bool:
    """Returns whether a first line is the header of `ask`, even with some columns changed."""
    titles = (map(bare_title, re.split(r"[\t,;]", line)) for line in sample[:20])
    return any(len(_SHEET_TITLES.intersection(row)) > 2 for row in titles)


def has_markers(sample: list[str]) -> bool:
    """Returns whether these lines are fields such as `\\tx`, as Toolbox writes them."""
    fields = sum(bool(_TOOLBOX_FIELD.match(line)) for line in sample)
    has_header = bool(sample) and sample[0].startswith("\\_sh ")
    return has_header or (fields >= 2 and 3 * fields >= len(sample))


def has_headwords(sample: list[str]) -> bool:
    return any(line.split()[:1] == ["\\lx"] for line in sample)


def is_other_markup(sample: list[str]) -> bool:
    """Scripture, LaTeX and Toolbox's own settings have backslashes too."""
    return bool(re.match(rf"{_USFM}|{_LATEX}|\\\+", "\n".join(sample), re.DOTALL | re.MULTILINE))


def refuse_other_text(sample: list[str], source: str) -> None:
    if is_sheet(sample):
        raise SheetError(f"{source} is a sheet of questions. Give it to `mitags teach`.")
    text = "\n".join(sample) + "\n"
    for signature, kind, remedy in _TEXT:
        if re.match(signature, text, re.DOTALL | re.MULTILINE):
            raise _refusal(source, kind, remedy)
    if has_markers(sample):
        if has_headwords(sample):
            remedy = f"{_AS_LEXICON} Or name the marker of its examples with `tier`."
            raise _refusal(source, "a Toolbox dictionary", remedy)
        raise _refusal(source, "Toolbox's settings", "Give the file of texts.")


def _refusal(source: str, kind: str, remedy: str) -> ForeignFileError:
    return ForeignFileError(
        f"{source} looks like {kind}, which mitags does not read as text. {remedy} "
        "If it is plain text after all, say `format='text'`."
    )
