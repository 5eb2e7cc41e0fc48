"""Handing a trained model to NLTK and to the `conllu` library."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any

from mitags.corpus.corpus import Text, as_corpus, is_conllu_word
from mitags.formats.files import PathLike
from mitags.formats.writing import CODE_KEY
from mitags.models.naming import Naming
from mitags.models.tagger import Tagger


def to_nltk(model: Tagger, labels: PathLike | None = None) -> Any:
    """The model as an NLTK `TaggerI`. Its tags are the codes as strings, or their `labels`."""
    from nltk.tag import TaggerI

    naming = model.naming(labels)

    class CodeTagger(TaggerI):
        def tag(self, tokens: Iterable[str]) -> list[tuple[str, str]]:
            return self.tag_sents([tokens])[0]

        def tag_sents(self, sentences: Iterable[Iterable[str]]) -> list[list[tuple[str, str]]]:
            texts = list(map(list, sentences))
            tags = _tags(model, texts, naming)
            return [list(zip(*pair, strict=True)) for pair in zip(texts, tags, strict=True)]

    return CodeTagger()


def to_conllu(model: Tagger, sentences: Text, labels: PathLike | None = None) -> list[Any]:
    """Tagged `conllu.TokenList`s, as `mitags tag --to conllu` would write them.

    Sentences that are already `TokenList`s are copied, and keep everything else.
    """
    from conllu import Token, TokenList
    from conllu.parser import DEFAULT_FIELDS

    def token_list(sentence: Any) -> Any:
        if isinstance(sentence, TokenList):
            return deepcopy(sentence)
        words = ({"id": number, "form": form} for number, form in enumerate(sentence, 1))
        return TokenList([Token(dict.fromkeys(DEFAULT_FIELDS) | word) for word in words])

    naming, copies = model.naming(labels), list(map(token_list, sentences))
    for copy, tags in zip(copies, _tags(model, copies, naming), strict=True):
        for token, tag in zip(filter(is_conllu_word, copy), tags, strict=True):
            if naming:
                token["upos" if naming.is_universal else "xpos"] = tag
            else:
                token["misc"] = (token.get("misc") or {}) | {CODE_KEY.rstrip("="): tag}
    return copies


def _tags(model: Tagger, sentences: Text, naming: Naming | None) -> list[list[str]]:
    corpus = as_corpus(sentences)
    codes = model.tag(corpus).codes
    return [
        row.tolist()
        for row in corpus.split(naming.apply(corpus, codes) if naming else codes.astype(str))
    ]
