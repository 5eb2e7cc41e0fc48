"""Which column of a table is which, by its header or where its shape leaves one reading."""

from collections.abc import Callable, Collection, Iterable
from itertools import pairwise
from typing import Literal

from mitags.formats import titles
from mitags.formats.choices import ReadingChoice
from mitags.formats.tables import Table
from mitags.formats.titles import TAG_TITLES, is_common_tag, looks_like_tag, places_of

_MOST = 0.8
_NAME_THEM = "Name the columns with `word_column` and `tag_column`, counted from 1."

# `capitals` may be tags or words, and `text` may be words, lemmas, glosses or tags.
Kind = Literal["tags", "capitals", "text", "spans", "numbers", "other"]


def share(test: Callable[[str], object], values: Collection[str]) -> float:
    return sum(bool(test(value)) for value in values) / max(1, len(values))


class Layout:
    """The values and the kind of each column of a table. Columns are counted from 0."""

    def __init__(self, table: Table, rows: list[list[str]] | None = None) -> None:
        self.table, self.rows = table, table.rows if rows is None else rows
        columns = range(max([table.width, *map(len, self.rows)]))
        cells = ((row[column] for row in self.rows if row[column:]) for column in columns)
        self.values = [[cell for cell in column if cell not in ("", "_")] for column in cells]
        self.kinds = list(map(_kind, self.values))

    def choose(self, choice: ReadingChoice) -> tuple[int, int | None]:
        """Returns the columns of the words and of the tags, or refuses the table."""
        for name in ("word_column", "tag_column"):
            if self.rows and (given := getattr(choice, name) or 0) > len(self.values):
                problem = f"has only {len(self.values)} columns, and `{name}` is {given}"
                raise self.table.unclear(problem, _NAME_THEM)
        tag = choice.tag_column - 1 if choice.tag_column else None
        word = choice.word_column - 1 if choice.word_column else self._sure_word(tag)
        tag = self._sure_tag(word, choice) if tag is None else tag
        if tag is not None and not self.table.header and choice.skip_rows is None:
            self._check_first_row(tag)
        return word, tag

    def likeliest_word(self, tag: int | None = None) -> int:
        """Returns the first column that holds no numbers, tags or names of documents."""
        titled = self.table.places.get("word")
        if titled is not None and titled != tag:
            return titled
        texts, capitals = self._free("text", tag), self._free("capitals", tag)
        # Words in capitals are told by their lemmas.
        spelled = [at for at in capitals if any(self.are_alike(at, lemma) for lemma in texts)]
        filled = (at for at, values in enumerate(self.values) if values and at != tag)
        return min(spelled + texts or capitals, default=next(filled, 0))

    def tag_columns(self, word: int) -> list[int]:
        """Returns the columns that could hold the tags, all of the likeliest kind."""
        if titled := [at for at in places_of(self.table.header, TAG_TITLES) if at != word]:
            return titled
        free = [at for at in range(self.table.width) if at not in self.table.places.values()]
        after = [at for at in free if at > word and not self.are_alike(word, at)]
        before = [at for at in free if at < word and not self.names_sentences(at)]
        marked = self._of_kind("tags", after + before) + self._of_kind("capitals", after + before)
        codes = [at for at in after[:1] if share(str.isdecimal, self.values[at]) > _MOST]
        return marked or self._of_kind("text", after) or codes or self._of_kind("spans", after)

    def numbers_words(self, column: int) -> bool:
        """Returns whether a column counts the words of each sentence, from 0 or 1."""
        values = self.values[column]
        numbers = [int(value) for value in values if value.isdecimal() and len(value) < 9]
        steps = list(pairwise(numbers))
        rising = sum(now == then + 1 for then, now in steps)
        is_orderly = all(now in (then + 1, 0, 1) for then, now in steps)
        return 2 * len(numbers) > len(values) and is_orderly and 2 * rising >= len(steps)

    def names_sentences(self, column: int) -> bool:
        """Returns whether a column's values come in runs, and none comes back."""
        changes, variety = self._changes(column), len(set(self.values[column]))
        is_in_runs = changes == variety - 1 and 0 < 2 * changes < len(self.values[column])
        return is_in_runs and self.kinds[column] != "tags"

    def _changes(self, column: int) -> int:
        return sum(then != now for then, now in pairwise(self.values[column]))

    def _of_kind(self, kind: Kind, columns: Iterable[int]) -> list[int]:
        return [column for column in columns if self.kinds[column] == kind]

    def _free(self, kind: Kind, tag: int | None) -> list[int]:
        """Returns the columns of a kind, but none that mostly repeats the row above."""
        found = [at for at in self._of_kind(kind, range(self.table.width)) if at != tag]
        is_small = self.table.width < 3 or len(self.rows) < 4
        return [at for at in found if is_small or 2 * self._changes(at) >= len(self.values[at]) - 1]

    def are_alike(self, word: int, lemma: int) -> bool:
        rows = [row for row in self.rows if row[max(word, lemma) :] and row[word][:1].isalpha()]
        alike = sum(row[word][:2].lower() == row[lemma][:2].lower() for row in rows)
        return self.kinds[lemma] != "tags" and 2 * alike > len(rows)

    def _sure_word(self, tag: int | None) -> int:
        """Words vary more than their lemmas, their tags and their features."""
        word = self.likeliest_word(tag)
        variety = [len(set(values)) for values in self.values]
        for other in {*self._free("text", tag), *self._free("capitals", tag)} - {word}:
            least = _MOST * variety[word] if other < word else 1.2 * variety[word] + 2
            if variety[other] >= least and "word" not in self.table.places:
                problem = f"could have its words in column {word + 1} or {other + 1}"
                raise self.table.unclear(problem, _NAME_THEM)
        return word

    def _sure_tag(self, word: int, choice: ReadingChoice) -> int | None:
        title = titles.bare_title(choice.tag_tier or choice.gold_column)
        if titled := places_of(self.table.header, [title]):
            return titled[0]
        if not (tags := self.tag_columns(word)):
            return None
        if "tag" in self.table.places or self.kinds[tags[0]] != "text":
            return tags[1] if choice.gold_column == "xpos" and len(tags) > 1 else tags[0]
        is_varied = len(set(self.values[tags[0]])) > max(20, _MOST * len(set(self.values[word])))
        if len(tags) > 1 or is_varied:
            listed = " or ".join(str(at + 1) for at in tags)
            raise self.table.unclear(f"may or may not have tags in column {listed}", _NAME_THEM)
        return tags[0]

    def _check_first_row(self, tag: int) -> None:
        """Refuses a table whose first row could be a title, or a header in the user's own words."""
        cell, *below = [row[tag] if row[tag:] else "" for row in self.rows] or [""]
        if len(below) < 3 or cell.lower() in map(str.lower, below) or is_common_tag(cell):
            return
        cases = {(value.islower(), value[:1].isupper() and value[1:].islower()) for value in below}
        is_odd = len(cell) > 2 and (cell.islower(), cell.istitle()) not in cases | {(False, False)}
        is_named = is_odd or titles.titled_columns(self.rows[0], titles.WORD_COLUMNS)
        if (is_named and cell.isalpha()) or self.table.is_title(self.rows[0]):
            line = next(row.line for row in self.table.sample if row.kind == "data")
            remedy = f"Say `skip_rows={line}` if it is one, and `skip_rows=0` if it is data."
            raise self.table.unclear(f"may have a title or a header on line {line}", remedy)


def _kind(values: list[str]) -> Kind:
    spelled = [value for value in values if any(map(str.isalpha, value))]
    are_marked = 3 * len(spelled) > len(values) and share(looks_like_tag, spelled) >= _MOST
    if share(lambda value: value == "O" or value[:2] in ("B-", "I-"), values) > _MOST:
        return "spans"
    have_digits = share(lambda value: any(map(str.isdigit, value)), values) > 0.9
    if have_digits and (not are_marked or len(set(values)) == len(values) > 3):
        return "numbers"
    # A few rows may have only `a` and `b` for words.
    if are_marked and not all(len(value) == 1 and value.islower() for value in spelled):
        return "tags" if share(is_common_tag, spelled) >= _MOST else "capitals"
    are_features = share(lambda value: "=" in value[1:], values) > _MOST
    return "text" if (spelled or len(set(values)) > 1) and not are_features else "other"
