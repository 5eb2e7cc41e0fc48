"""The words and tags of Penn Treebank brackets."""

import re
from collections.abc import Iterable, Iterator

from mitags.corpus.sentence import Sentence, malformed
from mitags.formats.files import PAUSE, content, numbered

TRACE_TAG = "-NONE-"

_TOKEN = re.compile(r"[()]|[^\s()]+")
_TREE_START = re.compile(r"\(\s*[^\s()]*\s*\(")
_LEAF = re.compile(r"\([^\s()]+\s+[^\s()]+\s*\)")
# The Penn Treebank's own files may open with a copyright banner.
_BANNER = "*x*"


def looks_like_brackets(sample: list[str]) -> bool:
    text = " ".join(line for line in sample if not line.startswith(_BANNER))
    return bool(_TREE_START.match(text) and _LEAF.search(text))


def may_become_brackets(sample: list[str]) -> bool:
    """Whether these lines stop before the first word of what could be a tree."""
    text = " ".join(line for line in sample if not line.startswith(_BANNER))
    is_open = text.startswith("(") and ")" not in text
    return is_open or not text


def read_brackets(lines: Iterable[str], source: str) -> Iterator[Sentence]:
    """One sentence per tree, without traces. Trees may span lines or share one."""
    open_nodes: list[list[str]] = []  # the label, and the word if any, of each open bracket
    leaves: list[list[str]] = []
    first_line = 0
    for number, line in numbered(lines):
        if line == PAUSE:
            yield Sentence([])
        text = content(line)
        for token in () if text.startswith(_BANNER) else _TOKEN.findall(text):
            if token == "(":
                first_line = first_line if open_nodes else number
                open_nodes.append([])
            elif not open_nodes or (token != ")" and len(open_nodes[-1]) == 2):
                problem = f"{token!r} is not part of a (TAG word) pair. Mend the brackets."
                raise malformed(source, number, problem)
            elif token != ")":
                open_nodes[-1].append(token)
            else:
                node = open_nodes.pop()
                if len(node) == 2 and node[0] != TRACE_TAG:
                    leaves.append(node)
                if leaves and not open_nodes:
                    tags, words = map(list, zip(*leaves, strict=True))
                    yield Sentence(words, tags, source, first_line)
                    leaves = []
    if open_nodes:
        problem = "this tree never closes. Mend its brackets, or copy the file again if cut off."
        raise malformed(source, first_line, problem)
