"""Finds the secrets that a run has met, in any common encoding. All output passes through here.

Escapes and quoting have too many variants to list, so they are taken out of both the secret and
the text, and what remains is searched. Base64 and hex are searched for as they are.
"""

from __future__ import annotations

import base64
import html
import json
import re
import threading
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from urllib.parse import quote, quote_plus, unquote

from jenkins_cm import secrets
from jenkins_cm.secrets import Span

LONGEST_DERIVED = 512
"""A longer text that was made from a secret is a document: hidden as a change, not searched for."""
# A shorter secret is replaced only where it stands alone, or it would shred ordinary words.
_SHORT = 6
_SHORTEST_SURE = 8
_SHORTEST_LINE = 12
_GRAM = 4

_ESCAPE = re.compile(
    r"(?:%(?:25){0,3}[0-9A-Fa-f]{2})+"
    r"|&(?:amp;){0,3}(?:#\d{1,7}|#[xX][0-9A-Fa-f]{1,6}|amp|lt|gt|quot|apos);"
    r"|(?:\\{1,8}u[0-9A-Fa-f]{4})+|(?:\\{1,8}(?:x[0-9A-Fa-f]{2}|[0-3][0-7]{2}))+|\\{1,8}[nrt]"
)
_QUOTING = re.compile(r"""[\s\\'"+$]+""")
_ONE_WORD = re.compile(r"[A-Za-z][a-z]{0,9}")
_FIXED_WORDING: set[str] = set()


def fixed_wording(*phrases: str) -> None:
    """Names phrases of our own that are never scrubbed: a gap in one would give the word away.

    Each must be too long to stand in other text by chance.
    """
    _FIXED_WORDING.update(phrases)


class Kind(IntEnum):
    """How surely a match is a secret. Output hides every kind."""

    LINE = 0
    """One line of a longer secret, which a message may quote. Many files share such lines."""
    SHORT = 1
    """Too short to tell from other text."""
    WORD = 2
    """A password such as `jenkins`, which may stand there for another reason."""
    DERIVED = 3
    """Made from a secret, by a template or a digest."""
    SECRET = 4


class Redactor:
    """Knows the secrets of one run. Safe to share between threads."""

    def __init__(self) -> None:
        self._added: set[tuple[str, bool]] = set()
        self._waiting: list[tuple[str, bool]] = []
        self._as_written, self._unescaped = _Index(), _Index()
        self._lock = threading.Lock()

    def add(self, secret: str, *, derived: bool = False) -> None:
        """A `derived` text is secret as a whole, though most of its lines are not."""
        entry = str(secret).strip(), derived
        too_long = derived and len(entry[0]) > LONGEST_DERIVED
        if entry[0] and not too_long and not secrets.variable_in(entry[0]):
            with self._lock:
                if entry not in self._added:
                    self._added.add(entry)
                    self._waiting.append(entry)

    def scrub(self, text: str) -> str:
        """Without the known secrets, and without anything that has the shape of one."""
        known = (span for span in self.spans(text) if not _in_fixed_wording(text, *span))
        return secrets.replaced(text, secrets.merged([*known, *secrets.spans(text)]))

    def finds(self, text: str) -> bool:
        return bool(self.spans(text) or secrets.spans(text))

    def spans(self, text: str, least: Kind = Kind.LINE) -> list[Span]:
        """Where the known secrets are, in order."""
        with self._lock:
            while self._waiting:
                self._learn(*self._waiting.pop())
            found = list(self._as_written.search(text, least))
            # Only a match needs the way back to the text, which costs more than the search.
            if any(self._unescaped.search(_bare(text), least)):
                view = _View(text)
                for start, end, form in self._unescaped.search(view.text, least):
                    start, end = view.origin(start - form.margins[0], end + form.margins[1])
                    # The secret `pass word` is not in "password": no escape makes a text shorter.
                    if end - start >= form.least_length:
                        found.append((start, end, form))
        return secrets.merged(
            (start, end) for start, end, form in found if _counts(text, start, end, form, least)
        )

    def _learn(self, text: str, derived: bool) -> None:
        if len(text) < (_SHORTEST_SURE if derived else _SHORT):
            kind = Kind.SHORT
        elif _ONE_WORD.fullmatch(text):
            kind = Kind.SHORT if derived else Kind.WORD
        else:
            kind = Kind.DERIVED if derived else Kind.SECRET
        self._learn_text(text, kind)
        if derived:
            return
        for encoded, margins in _encodings(text.encode("utf-8", "replace")):
            bare = _QUOTING.sub("", encoded)
            if len(bare) >= _SHORT:
                self._unescaped.add(_Form(bare, Kind.SECRET, margins=margins))
        for line in map(str.strip, text.splitlines()):
            if _SHORTEST_LINE <= len(line) < len(text):
                self._learn_text(line, Kind.LINE)

    def _learn_text(self, text: str, kind: Kind) -> None:
        self._as_written.add(_Form(text, kind))
        if len(_bare(text)) >= _SHORTEST_SURE:
            # What looks like an escape in a secret is no longer one once it is quoted.
            for bare in (_bare(text), _QUOTING.sub("", text)):
                self._unescaped.add(_Form(bare, kind, len(bare) + (bare != _bare_ends(text))))
            return
        raw = text.encode("utf-8", "replace")
        in_xml = html.escape(text)
        for spelling in {
            *(quote(raw, safe=""), quote(raw), quote_plus(raw)),
            *(json.dumps(text)[1:-1], repr(text)[1:-1]),
            *(in_xml, in_xml.replace("&#x27;", "&apos;"), html.escape(text, quote=False)),
            *(text.replace("'", "'\\''"), text.replace("'", "'\"'\"'")),
            re.sub(r"\W", r"\\\g<0>", text),
        }:
            self._as_written.add(_Form(spelling, kind))


@dataclass(slots=True, repr=False)
class _Form:
    """One spelling of a secret."""

    text: str
    kind: Kind
    least_length: int = 0
    margins: tuple[int, int] = (0, 0)
    """How many characters before and after it hold some bits of the secret."""


class _Index:
    """Many texts to search for, at a cost that hardly depends on how many.

    A text is read four bytes at a time. Wherever a form lies in it, one of four pieces of that
    form is such a group of bytes, so only the forms that own a group are looked for.
    """

    def __init__(self) -> None:
        self._forms: dict[str, _Form] = {}
        self._by_gram: dict[int, list[str]] = {}
        self._too_short: list[str] = []

    def add(self, form: _Form) -> None:
        if known := self._forms.get(form.text):
            known.kind = max(known.kind, form.kind)
            known.least_length = min(known.least_length, form.least_length)
            return
        self._forms[form.text] = form
        data = _bytes(form.text[:64])
        if len(data) < 2 * _GRAM - 1:
            self._too_short.append(form.text)
            return
        for offset in range(_GRAM):
            # Secrets often share a beginning or an end, so take the piece that fewest have.
            gram = min(_grams(data[offset:]), key=lambda gram: len(self._by_gram.get(gram, ())))
            self._by_gram.setdefault(gram, []).append(form.text)

    def search(self, text: str, least: Kind) -> Iterator[tuple[int, int, _Form]]:
        present = self._by_gram.keys() & _grams(_bytes(text))
        for each in {each for gram in present for each in self._by_gram[gram]}.union(
            filter(text.__contains__, self._too_short)
        ):
            form = self._forms[each]
            start = text.find(each) if form.kind >= least else -1
            while start >= 0:
                yield start, start + len(each), form
                start = text.find(each, start + 1)


class _View:
    """What `_bare` makes of a text, and where each part of it came from."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._steps: list[list[tuple[int, int, int, int]]] = []
        for pattern, replacement in _STEPS:
            self._replace(pattern, replacement)

    def origin(self, start: int, end: int) -> Span:
        start, last = max(start, 0), min(end, len(self.text)) - 1
        for edits in reversed(self._steps):
            start, last = _before(edits, start)[0], _before(edits, last)[1]
        return start, last + 1

    def _replace(self, pattern: re.Pattern[str], by: Callable[[re.Match[str]], str]) -> None:
        edits = [(0, 0, 0, 0)]

        def edit(found: re.Match[str]) -> str:
            new = by(found)
            _, end, _, old_end = edits[-1]
            start = end + found.start() - old_end
            edits.append((start, start + len(new), *found.span()))
            return new

        self.text = pattern.sub(edit, self.text)
        self._steps.append(edits)


def _before(edits: list[tuple[int, int, int, int]], at: int) -> Span:
    """The first and the last character that the one at a position was made from."""
    _, end, old_start, old_end = edits[bisect_right(edits, at, key=lambda edit: edit[0]) - 1]
    return (old_start, old_end - 1) if at < end else (old_end + at - end,) * 2


def _unescaped(found: re.Match[str]) -> str:
    escape = found[0]
    if escape[0] == "%":
        return unquote(re.sub("%(25)+(?=[^%]{2})", "%", escape))
    if escape[0] == "&":
        return html.unescape(re.sub("&(amp;)+(?=.)", "&", escape))
    codes = re.findall(r"\\+(\w+)", escape)
    if not codes or codes[0] in "nrt":
        return ""
    if codes[0][0] == "u":
        return bytes.fromhex("".join(code[1:] for code in codes)).decode("utf-16-be", "replace")
    data = bytes(int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in codes)
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


# Twice, for JSON in a URL and the like.
_STEPS = ((_ESCAPE, _unescaped), (_ESCAPE, _unescaped), (_QUOTING, lambda _: ""))


def _bare(text: str) -> str:
    """With escapes decoded, and without the characters that quoting and wrapping add."""
    if "%" in text or "&" in text or "\\" in text:
        text = _ESCAPE.sub(_unescaped, _ESCAPE.sub(_unescaped, text))
    return _QUOTING.sub("", text)


def _bare_ends(text: str) -> str:
    return text.strip("\\'\"+$ ")


def _encodings(raw: bytes) -> Iterator[tuple[str, tuple[int, int]]]:
    for offset, skipped in enumerate((0, 2, 3)):
        data = bytes(offset) + raw
        margins = int(offset > 0), int(len(data) % 3 > 0)
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            # The characters that the bytes before and after the secret have no part in.
            yield encode(data).decode()[skipped : len(data) * 4 // 3], margins
    if len(raw) % 3:
        yield base64.b64encode(raw).decode(), (0, 0)
    for digits in (raw.hex(), raw.hex(":")) if len(raw) >= _GRAM else ():
        yield from ((digits, (0, 0)), (digits.upper(), (0, 0)))


def _counts(text: str, start: int, end: int, form: _Form, least: Kind) -> bool:
    """False for a match that is only a part of an ordinary word."""
    alone = len(form.text) < _SHORT or (form.kind <= Kind.WORD and least > Kind.LINE)
    return not (alone and re.search(r"\w", text[start - 1 : start] + text[end : end + 1]))


def _in_fixed_wording(text: str, start: int, end: int) -> bool:
    return any(each in text[max(end - len(each), 0) : start + len(each)] for each in _FIXED_WORDING)


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _grams(data: bytes) -> memoryview:
    return memoryview(data[: len(data) - len(data) % _GRAM]).cast("I")
