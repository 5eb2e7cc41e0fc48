"""FLEx's interlinear text (`.flextext`), as FlexInterlinear.xsd in FieldWorks describes it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import mode

from lxml import etree

from mitags.corpus.sentence import NO_VALUE, Notes, Sentence
from mitags.formats.choices import ReadingChoice
from mitags.formats.field import markup
from mitags.formats.field.document import Tag, label, make_sentence, unclear
from mitags.formats.field.markup import Element, text_of
from mitags.formats.field.morphemes import Morpheme, word_gloss, word_tag
from mitags.formats.field.names import matching
from mitags.formats.field.utterances import is_word, words_of
from mitags.formats.files import text_name

_APPROVED = "humanApproved"
_GUESS = "guessByStatisticalAnalysis"
# A person gave such a tag, but somewhere else: in a sheet of answers, or in another file.
_TAUGHT = "guessByHumanApproved"
_STEM_TYPES = ("stem", "root", "particle", "phrase")


class Flex:
    """A tier is a level, an item's type and its language, such as `word-gls-en`."""

    def __init__(self, text: str, source: str, choice: ReadingChoice) -> None:
        self._root = markup.parse(text, source, "document", "interlinear-text")
        self._source, self._choice = source, choice
        self._values = _values_by_tier(self._root)
        self._form_tier = self._tier("tier", "word-txt")
        self._tag_tier = self._tier("tag_tier", "word-pos", "morph-msa")
        self._gloss_tier = self._tier("gloss_tier", "word-gls", "morph-gls")
        self._translation_tier = self._fullest(["phrase-gls-*", "phrase-lit-*"])
        if self._form_tier.startswith(("morph", "phrase")):
            remedy = "Name one that starts with word- as `tier`."
            raise unclear(source, "is tagged word by word", self._values, remedy)
        self.description = "FLEx interlinear text"
        self.sentences: list[Sentence] = []
        self._elements: list[list[Element]] = []  # Each sentence's words, or else its phrase.
        for element in self._root.iter("interlinear-text"):
            self._read_text(element)

    def _tier(self, option: str, *usual: str) -> str:
        """Returns the tier that the user named, or the fullest of the first usual kind, or ""."""
        if not (given := getattr(self._choice, option)):
            return self._fullest([f"{kind}-*" for kind in usual])
        shapes = ("{}", "{}-*", "word-{}", "word-{}-*", "morph-{}", "morph-{}-*")
        if found := self._fullest([shape.format(given) for shape in shapes]):
            return found
        remedy = f"Name one of them with `{option}`."
        raise unclear(self._source, f"has no tier {given!r}", self._values, remedy)

    def _fullest(self, patterns: list[str]) -> str:
        """Returns the fullest tier that fits the first pattern that any fits, or ""."""
        for pattern in patterns:
            if found := matching(pattern, self._values):
                return max(found, key=lambda name: len(self._values[name]))
        return ""

    def _read_text(self, text: Element) -> None:
        title = _item(text, "title-abbreviation") or _item(text, "title")
        document: str | None = title or text_name(self._source)
        # In the older shape, a phrase is a `word` too.
        for number, phrase in enumerate(text.iterfind(".//phrases/*"), 1):
            tokens, elements = [], []
            for word in phrase.iterfind("words/word"):
                if form := _value(word, self._form_tier) or _form(word):
                    tokens.append((form, self._tag(word), self._gloss(word)))
                    elements.append(word)
            if not tokens:
                forms = words_of(_item(phrase, "txt"), self._choice.tokenizer)
                tokens, elements = [(form, NO_VALUE, NO_VALUE) for form in forms], [phrase]
            if not tokens:
                continue
            reference = f"{title} {_item(phrase, 'segnum') or number}".strip()
            speaker = " ".join(phrase.get("speaker", "").split())
            notes = Notes(reference, speaker, _value(phrase, self._translation_tier))
            sentence = make_sentence(tokens, notes, self._source, markup.line_of(phrase))
            sentence.document, document = document, None
            self.sentences.append(sentence)
            self._elements.append(elements)

    def _tag(self, word: Element) -> str:
        if not self._tag_tier.startswith("morph"):
            return label(_value(word, self._tag_tier))
        morphs = word.findall("morphemes/morph")
        stems = [morph for morph in morphs if morph.get("type", "").endswith(_STEM_TYPES)]
        return word_tag(_morphemes(stems or morphs, self._tag_tier), set())

    def _gloss(self, word: Element) -> str:
        """A gloss that was left empty gives way to those of the word's morphemes."""
        if not self._gloss_tier.startswith("morph"):
            name = self._gloss_tier.partition("-")[2]
            if name not in map(_name, _approved_items(word)):
                return NO_VALUE
            if gloss := _value(word, self._gloss_tier):
                return gloss
        return word_gloss(_morphemes(word.findall("morphemes/morph"), self._gloss_tier))

    def with_tags(self, tags: Sequence[Sequence[Tag]], encoding: str) -> bytes:
        """A word has one category in FLEx, so only those without a person's get a tag."""
        language = self._analysis_language()
        for sentence, elements, sentence_tags in zip(
            self.sentences, self._elements, tags, strict=True
        ):
            if _is_phrase(elements[0]):
                elements = _add_words(elements[0], sentence.words)
            for word, tag in zip(elements, sentence_tags, strict=True):
                _add_tag(word, tag, language)
        return markup.serialised(self._root)

    def _analysis_language(self) -> str:
        """FLEx looks a category up in its item's language, so ours follow the file's own."""
        for kind in ("pos", "msa", "gls"):
            items = self._root.iterfind(f".//item[@type='{kind}'][@lang]")
            if used := [item.get("lang", "") for item in items]:
                return mode(used)
        languages = self._root.iterfind(".//languages/language")
        others = (found for found in languages if found.get("vernacular") != "true")
        return next((found.get("lang", "en") for found in others), "en")


def _morphemes(morphs: list[Element], tier: str) -> list[Morpheme]:
    return [Morpheme(_item(morph, "txt"), label(_value(morph, tier))) for morph in morphs]


def _is_phrase(element: Element) -> bool:
    return next(element.iterancestors()).tag == "phrases"


def _approved_items(element: Element) -> Iterator[Element]:
    """As in FLEx's importer, the gloss and category of a guessed analysis are guesses too."""
    morphemes = element.getparent() if element.tag == "morph" else element.find("morphemes")
    inherited = _APPROVED if morphemes is None else morphemes.get("analysisStatus", _APPROVED)
    for item in element.iterchildren("item"):
        is_form = item.get("type") in ("txt", "punct")
        if is_form or item.get("analysisStatus", inherited) == _APPROVED:
            yield item


def _item(element: Element, kind: str) -> str:
    """Returns the first text of that type, in any language."""
    texts = (text_of(item) for item in _approved_items(element) if item.get("type") == kind)
    return next(filter(None, texts), "")


def _form(word: Element) -> str:
    """A text may have been exported without its line of whole words."""
    morphemes = (_item(morph, "txt") for morph in word.iterfind("morphemes/morph"))
    return _item(word, "txt") or _item(word, "punct") or "".join(morphemes)


def _value(element: Element, tier: str) -> str:
    name = tier.partition("-")[2]
    texts = (text_of(item) for item in _approved_items(element) if _name(item) == name)
    return next(filter(None, texts), "")


def _name(item: Element) -> str:
    return f"{item.get('type')}-{item.get('lang', '')}"


def _values_by_tier(root: Element) -> dict[str, list[str]]:
    values = defaultdict(list)
    paths = {"phrase": ".//phrases/*", "word": ".//words/word", "morph": ".//morph"}
    for level, path in paths.items():
        for element in root.iterfind(path):
            for item in _approved_items(element):
                if label(text := text_of(item)) != NO_VALUE:
                    values[f"{level}-{_name(item)}"].append(text)
    return dict(values)


def _add_words(phrase: Element, forms: list[str]) -> list[Element]:
    text = phrase.findall("item[@type='txt']")[0]
    if (words := phrase.find("words")) is None:
        words = etree.Element("words")
        markup.add_after(text, words)
    added = [etree.SubElement(words, "word") for _ in forms]
    for word, form in zip(added, forms, strict=True):
        kind = "txt" if is_word(form) else "punct"
        etree.SubElement(word, "item", type=kind, lang=text.get("lang", "")).text = form
    return added


def _add_tag(word: Element, tag: Tag, language: str) -> None:
    if _item(word, "punct") or label(_item(word, "pos")) != NO_VALUE:
        return
    status = _GUESS if tag.is_guess else _TAUGHT
    earlier = word.findall("item[@type='pos']")
    if any((item.get("analysisStatus"), item.text) == (status, tag.name) for item in earlier):
        return
    # A new guess takes the place of an earlier tagger's, but not of FLEx's own.
    item = next((item for item in earlier if item.get("analysisStatus") == _GUESS), None)
    if item is None or len(item):
        item = etree.Element("item", type="pos", lang=language)
        markup.add_after(word[-1], item)
    markup.with_text(item, tag.name).set("analysisStatus", status)
