"""XML in and out. No entity is expanded, and nothing outside the file is opened."""

from typing import TypeAlias

from lxml import etree

from mitags.corpus.sentence import malformed
from mitags.errors import MitagsError
from mitags.formats.field.document import one_line

Element: TypeAlias = etree._Element


def parse(text: str, source: str, *roots: str) -> Element:
    """Returns the root element, which must have one of the names `roots`."""
    if "<!ENTITY" in text:
        raise MitagsError(
            f"{source} declares XML entities, which mitags never expands. "
            "Save it again from its own program."
        )
    # The text is decoded already, so the encoding that it declares no longer holds.
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True)
    try:
        root = etree.fromstring(text.lstrip("\ufeff \r\n").encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:
        problem = f"the XML is broken ({error.msg}). Save it again from its own program."
        raise malformed(source, error.lineno or 1, problem) from None
    if root.tag not in roots:
        raise MitagsError(f"{source} opens with <{root.tag}>, not <{roots[0]}>. Check `format`.")
    return root


def text_of(element: Element | None) -> str:
    """Returns all the text inside an element, on one line."""
    if element is None:
        return ""
    if not len(element):
        return one_line(element.text or "")
    # Spacing that holds a line break only lays the children out.
    pieces = map(str, element.itertext())
    return one_line("".join(piece for piece in pieces if piece.strip() or "\n" not in piece))


def line_of(element: Element) -> int:
    return int(element.sourceline or 0)  # type: ignore[call-overload]


def add_after(previous: Element, new: Element) -> None:
    """Puts `new` after an element, indented as that is."""
    before, parent = previous.getprevious(), previous.getparent()
    assert parent is not None
    spacing = (parent.text if before is None else before.tail) or ""
    new.tail, previous.tail = previous.tail, "" if spacing.strip() else spacing
    previous.addnext(new)


def with_text(element: Element, text: str) -> Element:
    try:
        element.text = text
    except ValueError:
        raise MitagsError(f"XML cannot hold {text!r}. Give that tag another name.") from None
    return element


def serialised(root: Element) -> bytes:
    declaration = b'<?xml version="1.0" encoding="UTF-8"?>\n'
    return declaration + etree.tostring(root.getroottree(), encoding="utf-8") + b"\n"
