"""A user's XML text, changed as little as it takes to be another tree.

Comments, entities, CDATA sections, the order of attributes, indentation and line ends all stay.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from itertools import accumulate

from lxml import etree

from jenkins_cm.config_xml.align import pair_in_order
from jenkins_cm.config_xml.document import (
    Element,
    attributes_of,
    get_text,
    parse,
    serialise,
    set_text,
)
from jenkins_cm.config_xml.normal import normal
from jenkins_cm.config_xml.references import depth
from jenkins_cm.errors import InputError
from jenkins_cm.line_matching import LineMatcher

_Splice = tuple[int, int, str]

# The text has been parsed, so this need only find the tags. Expat would refuse XML 1.1.
_MARKUP = re.compile(
    r"""<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<(/?)([^\s/>]+)(?:"[^"]*"|'[^']*'|[^'">])*>""",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")
_PIECE = re.compile(r"<!--.*?-->|<\?.*?\?>|<!\[CDATA\[(.*?)\]\]>|(&[^;]+;|\r\n|.)", re.DOTALL)
_CHARACTER = re.compile(r"\r\n|.", re.DOTALL)
_REST_OF_LINE = re.compile(r"(?:[ \t]*<!--(?:(?!-->)[^\n])*-->)*[ \t]*(?=\r?\n)")


@dataclass(slots=True)
class _Span:
    name: str
    start: int
    content: int
    """The end of the start tag."""
    closing: int
    end: int

    @property
    def is_one_tag(self) -> bool:
        return self.content == self.end


def rewritten(text: str, wanted: Element) -> str:
    """`text` must be well formed, and have the same root element."""
    return _Rewriting(text).to(wanted)


class _Rewriting:
    def __init__(self, text: str) -> None:
        self._text, self._root = text, parse(text, "the XML")
        self._spans = dict(zip(self._root.iter(), _spans(text), strict=True))
        self._newline = "\r\n" if "\r\n" in text else "\n"
        margins = [self._margin(each) or "" for each in (self._root, *list(self._root)[:1])]
        self._step = margins[-1].removeprefix(margins[0]) or "  "

    def to(self, wanted: Element) -> str:
        splices = sorted(self._between(self._root, wanted), key=lambda splice: splice[:2])
        return _spliced(self._text, splices)

    def _between(self, old: Element, new: Element) -> Iterator[_Splice]:
        span = self._spans[old]
        yield from self._attributes(span, dict(attributes_of(old)), dict(attributes_of(new)))
        if not len(old) and not len(new):
            if get_text(old) != get_text(new):
                yield self._filling(span, self._new_text(span, get_text(old), get_text(new)))
        elif len(old) and (len(new) or not get_text(new)):
            yield from self._children(old, new)
        elif not len(new):
            yield self._filling(span, self._escaped(get_text(new)))
        else:
            margin = self._margin(old) if old is not self._root else self._margin(old) or ""
            inner = None if margin is None else margin + self._step
            comments = self._text[span.content : span.closing].rstrip()
            added = "".join(self._on_a_line(child, inner) for child in new)
            end = "" if margin is None else self._newline + margin
            yield self._filling(span, comments * (not get_text(old).strip()) + added + end)

    def _filling(self, span: _Span, content: str) -> _Splice:
        if span.is_one_tag:
            start = span.start + len(self._text[span.start : span.end - 2].rstrip())
            return start, span.end, f">{content}</{span.name}>"
        return span.content, span.closing, content

    def _attributes(
        self, span: _Span, old: dict[str, str], new: dict[str, str]
    ) -> Iterator[_Splice]:
        end = span.start + 1 + len(span.name)
        for found in _ATTRIBUTE.finditer(self._text, end, span.content):
            name, end = found[1], found.end()
            if name in old and name not in new:
                yield found.start(), end, ""
            elif old.get(name) != new.get(name):
                yield found.start(2), end, _quoted(new[name], found[2][0])
        yield from ((end, end, f" {k}={_quoted(v)}") for k, v in new.items() if k not in old)

    def _children(self, old: Element, new: Element) -> Iterator[_Splice]:
        margin, at = self._margin(old[0]), self._spans[old].content
        for ours, theirs in pair_in_order(list(map(normal, old)), list(map(normal, new))):
            if ours is not None and theirs is not None:
                yield from self._between(ours.element, theirs.element)
                at = self._spans[ours.element].end
            elif ours is not None:
                yield self._removal(ours.element)
                at = self._spans[ours.element].end
            elif theirs is not None:
                rest = None if margin is None else _REST_OF_LINE.match(self._text, at)
                place = rest.end() if rest else at
                yield place, place, self._on_a_line(theirs.element, margin)

    def _removal(self, element: Element) -> _Splice:
        span, margin = self._spans[element], self._margin(element)
        rest = _REST_OF_LINE.match(self._text, span.end)
        if margin is None or not rest or rest[0].strip():
            return span.start, span.end, ""
        line_end = 2 if self._text.endswith("\r\n", 0, span.start - len(margin)) else 1
        return span.start - len(margin) - line_end, rest.end(), ""

    def _margin(self, element: Element) -> str | None:
        """None if something else stands before it on its line."""
        start = self._spans[element].start
        before = self._text[self._text.rfind("\n", 0, start) + 1 : start]
        return None if before.strip() else before

    def _on_a_line(self, element: Element, margin: str | None) -> str:
        copy = deepcopy(element)
        for each in copy.iter():
            inner = (margin or "") + self._step * depth(each)
            if len(each):
                gaps = [inner + self._step] * len(each) + [inner]
                each.text, *tails = ("" if margin is None else f"\n{gap}" for gap in gaps)
                for child, tail in zip(each, tails, strict=True):
                    child.tail = tail
        text = serialise(copy, declaration=False)
        return (text if margin is None else f"\n{margin}{text}").replace("\n", self._newline)

    def _new_text(self, span: _Span, old: str, new: str) -> str:
        """Only the characters that differ are written anew."""
        raw = self._text[span.content : span.closing]
        places = list(_characters(raw))
        if not old or len(places) != len(old):
            return raw * (not old) + self._escaped(new)
        splices: list[_Splice] = []
        for start, end, text in _differences(old, new):
            at, after, in_cdata = places[min(start, len(old) - 1)]
            at = after if start == len(old) else at
            written = self._escaped(text, raw)
            if in_cdata:
                plain = text.replace("\n", self._newline)
                fits = _read(f"<![CDATA[{plain}]]>") == text
                written = plain if fits else f"]]>{written}<![CDATA["
            splices += [(at, at, written), *((*place[:2], "") for place in places[start:end])]
        result = _spliced(raw, splices)
        # Old and new characters may together spell the end of a CDATA section.
        return result if _read(result) == new else self._escaped(new, raw)

    def _escaped(self, text: str, like: str = "") -> str:
        written = serialise(set_text(etree.Element("a"), f".{text}"), declaration=False)[4:-4]
        for character, entity in (('"', "&quot;"), ("'", "&apos;")):
            written = written.replace(character, entity if entity in like else character)
        return written.replace("\n", self._newline)


def _spans(text: str) -> list[_Span]:
    spans: list[_Span] = []
    unclosed: list[_Span] = []
    for tag in _MARKUP.finditer(text):
        if tag[1]:
            span = unclosed.pop()
            span.closing, span.end = tag.span()
        elif tag[2]:
            spans.append(_Span(tag[2], tag.start(), tag.end(), tag.end(), tag.end()))
            unclosed += [] if tag[0].endswith("/>") else spans[-1:]
    return spans


def _characters(raw: str) -> Iterator[tuple[int, int, bool]]:
    """Where each character of an element's text is written, and whether that is in CDATA."""
    for piece in _PIECE.finditer(raw):
        if piece[2]:
            yield *piece.span(), False
        elif piece[1]:
            yield from ((*one.span(), True) for one in _CHARACTER.finditer(raw, *piece.span(1)))


def _differences(old: str, new: str) -> Iterator[_Splice]:
    ours, theirs = old.splitlines(keepends=True), new.splitlines(keepends=True)
    starts = [0, *accumulate(map(len, ours))]
    for verb, i, j, k, m in LineMatcher(ours, theirs).get_opcodes():
        if verb != "equal":
            start, gone, come = starts[i], "".join(ours[i:j]), "".join(theirs[k:m])
            head = _shared(gone, come)
            tail = _shared(gone[head:][::-1], come[head:][::-1])
            yield start + head, start + len(gone) - tail, come[head : len(come) - tail]


def _shared(one: str, other: str) -> int:
    """How many characters they start with alike."""
    unlike = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(unlike, min(len(one), len(other)))


def _read(content: str) -> str | None:
    try:
        return get_text(parse(f"<a>{content}</a>", "the XML"))
    except InputError:
        return None


def _quoted(value: str, quote: str = '"') -> str:
    written = serialise(etree.Element("a", b=value), declaration=False)[6:-3]
    return quote + (written if quote == '"' else written.replace("'", "&apos;")) + quote


def _spliced(text: str, splices: list[_Splice]) -> str:
    pieces, done = [], 0
    for start, end, written in splices:
        pieces += [text[done:start], written]
        done = max(done, end)
    return "".join(pieces) + text[done:]
