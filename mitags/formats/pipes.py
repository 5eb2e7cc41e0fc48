"""Lines that may arrive slowly. This is the one place that knows of a pipe's pauses.

A pipe is cut into bursts: the whole sentences that came before each pause. A format's reader takes
each burst as it would a file, and a model answers it without waiting for the next.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain, groupby
from pathlib import Path
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from mitags.corpus.sentence import Passage, Sentence
from mitags.formats.files import STDIN, PathLike, content, line_blocks

# It says how many of some lines, which begin with a sentence, make up whole sentences.
WholeLines: TypeAlias = Callable[[list[str]], int]

Piece = TypeVar("Piece", bound=Sentence | Passage)

# Batches start small, so that the first output comes early, and then grow.
_FIRST_BATCH_WORDS, _GROWTH = 500, 8
_MOST_HELD_LINES = 5_000


class Burst(NamedTuple, Generic[Piece]):
    sentences: Iterable[Piece]
    may_wait: bool = False  # The next one may be long in coming.


class Stream:
    """A file's lines. It is read once, so a pipe will do, but its head can be looked at first."""

    def __init__(
        self, path: PathLike, encoding: str, option: str | None, pauses: bool = False
    ) -> None:
        self.may_pause = pauses and (path == STDIN or not Path(path).is_file())
        self._blocks = line_blocks(path, encoding, option, self.may_pause)
        self._ahead: list[list[str]] = []

    def head(self, will_do: Callable[[list[str]], bool] = bool) -> Iterator[str]:
        """Yields the first lines, up to a pause before which they `will_do`. None is used up."""
        lines: list[str] = []
        for block in chain(self._ahead[:], map(self._kept, self._blocks)):
            if not block and will_do(lines):
                return
            lines += block
            yield from block

    def _kept(self, block: list[str]) -> list[str]:
        self._ahead.append(block)
        return block

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(self._all_blocks())

    def bursts(self, whole_lines: WholeLines) -> Iterator[tuple[Iterator[list[str]], int]]:
        """Yields each burst's lines in blocks, and the number of its first."""
        if not self.may_pause:
            yield self._all_blocks(), 1
            return
        read = 0

        def counted(blocks: Iterable[list[str]]) -> Iterator[list[str]]:
            nonlocal read
            for block in blocks:
                read += len(block)
                yield block

        for has_lines, blocks in groupby(_between_sentences(self._all_blocks(), whole_lines), bool):
            if has_lines:
                yield counted(blocks), read + 1

    def _all_blocks(self) -> Iterator[list[str]]:
        self._ahead.reverse()
        while self._ahead:
            yield self._ahead.pop()
        yield from self._blocks


def _between_sentences(blocks: Iterator[list[str]], whole_lines: WholeLines) -> Iterator[list[str]]:
    """Yields the same lines and pauses, but holds an unfinished sentence over a pause."""
    held: list[str] = []
    for block in blocks:
        if not block:
            yield block
            continue
        held += block
        whole = whole_lines(held)
        if any(map(content, held[:whole])):
            yield held[:whole]
            del held[:whole]
        if len(held) > _MOST_HELD_LINES:  # Memory comes before promptness.
            break
    yield from filter(None, chain([held], blocks))


def to_last_blank_line(lines: list[str]) -> int:
    ends = (at for at in range(len(lines), 0, -1) if content(lines[at - 1]) in ("", "</s>"))
    return next(ends, 0)


def to_last_whole_tree(lines: list[str]) -> int:
    depths = accumulate(line.count("(") - line.count(")") for line in lines)
    return max((at for at, depth in enumerate(depths, 1) if depth <= 0), default=0)


def batches(bursts: Iterable[Burst[Piece]], most_words: int = 100_000) -> Iterator[Iterator[Piece]]:
    """Yields some sentences at a time, for a model to answer. None of them is kept over a wait.

    As with `groupby`, each batch must be used up before the next.
    """
    pieces = _with_waits(bursts)
    limit = _FIRST_BATCH_WORDS

    def batch(first: Piece) -> Iterator[Piece]:
        nonlocal limit
        words = 0
        for piece in chain([first], pieces):
            if piece is None:
                return
            yield piece
            words += len(piece.words if isinstance(piece, Sentence) else piece.ids)
            if words >= limit:
                limit = min(_GROWTH * words, most_words)
                return

    return map(batch, filter(None, pieces))


def _with_waits(bursts: Iterable[Burst[Piece]]) -> Iterator[Piece | None]:
    """Yields the sentences, and None wherever the next may be long in coming."""
    for sentences, may_wait in bursts:
        yield from sentences
        if may_wait:
            yield None
