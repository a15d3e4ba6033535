"""YAML to lists and mappings that know their lines, with every scalar as the text typed.

This walks the parser's events. The library's own composer recurses in C without a bound, and its
constructors lose both the text of `0755` and a key that is given twice.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from jenkins_cm.decoding import decode
from jenkins_cm.errors import InputError, Location, Problem, suggestion
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.deferred import TAGS, UNBOUND, Bindings, Deferred
from jenkins_cm.manifest.files import Disk
from jenkins_cm.manifest.stray_keys import StrayKey, is_bare
from jenkins_cm.manifest.tracing import TRACING, Origin, origin_of, traced
from jenkins_cm.scalars import Unquoted

MAX_MANIFEST_BYTES = 64 * 1024 * 1024
MAX_DEPTH = 64
MAX_ALIASED_VALUES = 2_000_000
MAX_ALIASED_CHARACTERS = 512 * 1024 * 1024

_TOO_DEEP = f"nesting is deeper than the limit of {MAX_DEPTH} levels"
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_STANDARD = "tag:yaml.org,2002:"
_HARMLESS = {_STANDARD + name for name in ("str", "int", "float", "bool", "null", "map", "seq")}
_SURROGATE_PAIR = re.compile(r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)
_DRIVE_AND_ESCAPE = re.compile(r'(?:^"[a-z]|(?<![\w\\])[A-Z]):\\\w\w')
_BACKSLASHES = "inside double quotes a backslash starts an escape; use single quotes, or double it"
_SPOILT_KEY = re.compile(r"[\s-]*([\w-]+:|-)\xa0")
_ODD_SPACE = "a no-break space follows a colon or dash; use an ordinary one"
LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Map(dict[str, Any]):
    __slots__ = ("lines", "location")
    lines: dict[Any, int | Location]
    location: Location


class Seq(list[Any]):
    __slots__ = ("lines", "location")
    lines: dict[Any, int | Location]
    location: Location


def locate(value: Any, path: tuple[Any, ...], otherwise: Location) -> Location:
    """The line of the deepest part of a path that the data has."""
    for key in path:
        if isinstance(value, Map | Seq) and key in value.lines:
            line = value.lines[key]  # What is merged from several files has the file too.
            otherwise = Location(value.location.file, line) if isinstance(line, int) else line
            value = value[key]
    return otherwise


def line_of_key(value: Any, key: str) -> Location | None:
    """Where a key first stands, at any depth."""
    if isinstance(value, Map) and key in value.lines:
        return locate(value, (key,), value.location)
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return next(filter(None, (line_of_key(each, key) for each in inner)), None)


def placed(data: Mapping[str, Any], where: Location) -> Map:
    """For an entry that was made from another tool's file: it stands at this line of that."""
    mapping = Map(data)
    mapping.location, mapping.lines = where, dict.fromkeys(data, where.line)
    return mapping


def placed_list(items: Sequence[tuple[Any, Location]], where: Location) -> Seq:
    """A list that starts at `where`, of items that each have their own file and line."""
    result = Seq(item for item, _ in items)
    result.location, result.lines = where, dict(enumerate(place for _, place in items))
    return result


def without(mapping: Map, keys: Any) -> Map:
    """A copy that lacks some keys, and still knows its lines."""
    rest = Map((k, v) for k, v in mapping.items() if k not in keys)
    rest.location = mapping.location
    rest.lines = {key: line for key, line in mapping.lines.items() if key in rest}
    return rest


def read_yaml(
    disk: Disk,
    path: Path,
    problems: list[Problem],
    warnings: list[Problem] | None = None,
) -> Any:
    """The data of a file. Faults that leave the rest readable go to `problems`; others raise.

    `warnings` gets what is valid YAML, but is unlikely to mean what was intended.
    """
    text = decode(disk.read(path, MAX_MANIFEST_BYTES), shown(path))
    return parse_yaml(text, path, problems, [] if warnings is None else warnings)


def parse_yaml(
    text: str,
    path: Path,
    problems: list[Problem],
    warnings: list[Problem],
    *,
    last_wins: bool = False,
    bindings: Bindings = UNBOUND,
) -> Any:
    """`last_wins` makes a key that is given twice a warning, as Configuration as Code has it."""
    if text.lstrip().startswith("{"):
        text = _SURROGATE_PAIR.sub(_whole_character, text)
    try:
        return _Reader(text, path, problems, warnings, last_wins, bindings).document()
    except yaml.YAMLError as error:
        raise InputError([_syntax_problem(error, text, shown(path))]) from None


def _whole_character(match: re.Match[str]) -> str:
    # JSON spells a character beyond U+FFFF as two escapes, which YAML refuses.
    return match[0] if len(match[0]) == 2 else str(json.loads(f'"{match[0]}"'))


def _syntax_problem(error: yaml.YAMLError, text: str, source: str) -> Problem:
    """Never quotes the line, which may hold a secret."""
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        before = text.encode()[: getattr(error, "position", 0)]
        cause = "a control character; write it as an escape inside double quotes"
        if "\0" in text:
            cause = "NUL bytes, so it is not UTF-8 text; save the file as UTF-8"
        return Problem(Location(source, before.count(b"\n") + 1), f"the file holds {cause}")
    number = error.problem_mark.line
    line = next(iter(text.splitlines()[number : number + 1]), "")
    indent = line[: len(line) - len(line.lstrip())]
    message = f"not valid YAML: {error.problem}"
    if error.context and error.context_mark and error.context_mark.line != number:
        message += f" ({error.context} from line {error.context_mark.line + 1})"
    if "nesting depth" in message:
        message = _TOO_DEEP
    elif "quoted scalar" in str(error.context) and re.search("escape|hexdecimal", message):
        message = f"not valid YAML: {_BACKSLASHES}"
    elif (unclosed := _escaped_quote(error, text)) is not None:
        number, message = unclosed, f"the closing quote is escaped: {_BACKSLASHES}"
    elif "\t" in indent:
        message = "this line is indented with a tab; YAML allows only spaces"
    elif "\xa0" in indent:
        message = "this line is indented with a no-break space; use ordinary spaces"
    elif (spaced := _odd_space(error, text)) is not None:
        number, message = spaced, _ODD_SPACE
    elif line.lstrip().startswith("```"):
        message = "this is a Markdown code fence; remove it, and the one at the end"
    elif (marker := _conflict_marker(error, text)) is not None:
        number, message = marker, "this is the marker of a merge conflict; resolve it"
    elif re.search(r"![a-z0-9]+ +!", line):
        message += "; a tag inside another goes in brackets, as in: !secret [!env NAME]"
    elif "mapping values" in message or "{{" in line:
        message += "; check the indentation, and quote text that holds ': ' or starts with '{{'"
    return Problem(Location(source, number + 1), message)


def _escaped_quote(error: yaml.MarkedYAMLError, text: str) -> int | None:
    """A Windows folder that ends in a backslash runs on to the next quote, or to the end."""
    end = error.problem_mark.line + 1 if error.problem_mark else 0
    unclosed = re.compile(r'[^"#]*"[^"]*[^"\\]\\"\s*')
    lines = enumerate(text.split("\n")[:end])
    return next((number for number, line in lines if unclosed.fullmatch(line)), None)


def _conflict_marker(error: yaml.MarkedYAMLError, text: str) -> int | None:
    """YAML may take one for the start of a key, and object only to the next line."""
    lines = text.splitlines()
    near = (mark.line for mark in (error.context_mark, error.problem_mark) if mark)
    markers = ("<<<<<<<", "=======", ">>>>>>>")
    return next((n for n in near if n < len(lines) and lines[n].startswith(markers)), None)


def _odd_space(error: yaml.MarkedYAMLError, text: str) -> int | None:
    """YAML takes such a line for text, and objects only to the next one."""
    lines = text.splitlines()
    marks = (mark.line for mark in (error.context_mark, error.problem_mark) if mark)
    near = (n for line in marks for n in (line - 1, line) if 0 <= n < len(lines))
    return next((n for n in near if _SPOILT_KEY.match(lines[n])), None)


def _unquoted(event: Any) -> bool:
    return type(event) is yaml.ScalarEvent and not event.style and event.value != ""


class _Reader:
    def __init__(
        self,
        text: str,
        path: Path,
        problems: list[Problem],
        warnings: list[Problem],
        last_wins: bool,
        bindings: Bindings,
    ) -> None:
        self._events: Iterator[Any] = yaml.parse(text, Loader=LOADER)
        self._text, self._path, self._source, self._base = text, path, shown(path), path.parent
        self._problems, self._warnings = problems, warnings
        self._last_wins, self._bindings, self._tracing = last_wins, bindings, TRACING.get()
        self._anchors: dict[str, tuple[Any, int, int, int]] = {}
        self._values = 0
        self._aliased = 0
        self._characters = 0
        self._deepest = 0

    def document(self) -> Any:
        found = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                value = self._value(next(self._events), 0)
                if value is not None and found is not None:
                    raise self._fatal(event, "a second YAML document starts here; use `include`")
                found = found if value is None else value
        return found

    def _value(self, event: Any, depth: int) -> Any:
        if type(event) is yaml.AliasEvent:
            return self._alias(event, depth)
        self._descend(event, depth)
        values_before, deepest_before = self._values, self._deepest
        characters_before = self._characters
        self._values += 1
        self._deepest = depth
        value: Any
        if type(event) is yaml.ScalarEvent:
            self._characters += len(event.value)
            value = self._traced(event) if self._tracing else self._scalar(event)
        elif type(event) is yaml.SequenceStartEvent:
            value = self._sequence(event, depth + 1)
        else:
            value = self._mapping(event, depth + 1)
        if event.tag is not None and event.tag != "!" and event.tag not in _HARMLESS:
            value = self._tagged(event, value)
        if event.anchor:
            size, height = self._values - values_before, self._deepest - depth
            self._anchors[event.anchor] = value, size, height, self._characters - characters_before
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _descend(self, event: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self._fatal(event, _TOO_DEEP)

    def _traced(self, event: Any) -> str | None:
        if (text := self._scalar(event)) is None:
            return None
        return traced(text, Origin(self._path, self._text, event.start_mark.index))

    def _scalar(self, event: Any) -> str | None:
        text: str = event.value
        if event.style == '"' and not text.isprintable():
            typed = self._text[event.start_mark.index : event.end_mark.index]
            if _DRIVE_AND_ESCAPE.search(typed):
                self._warn(event, f"this Windows path is not read as typed: {_BACKSLASHES}")
        if not event.style and "\xa0" in text and self._is_spoilt_key(event):
            self._report(event, _ODD_SPACE)
        if event.tag is None:
            return text if event.style else None if text in _NULLS else Unquoted(text)
        if event.tag in _HARMLESS and event.tag != _STANDARD + "str":
            return None if event.tag == _STANDARD + "null" else Unquoted(text)
        return text

    def _is_spoilt_key(self, event: Any) -> bool:
        """A line with a no-break space after its colon or dash is valid YAML, as one text."""
        start = event.start_mark
        before = self._text[start.index - start.column : start.index]
        return not before.strip(" -") and _SPOILT_KEY.match(event.value) is not None

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            self._report(event, "this alias has no anchor before it; quote text that starts with *")
            return None
        value, size, height, characters = self._anchors[event.anchor]
        self._descend(event, depth + height)
        self._deepest = max(self._deepest, depth + height)
        self._values += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise self._fatal(event, f"aliases exceed the limit of {MAX_ALIASED_VALUES:,} values")
        self._characters += characters
        if self._characters > MAX_ALIASED_CHARACTERS:
            limit = f"{MAX_ALIASED_CHARACTERS >> 20} MiB of text"
            raise self._fatal(event, f"aliases exceed the limit of {limit}")
        return value

    def _sequence(self, start: Any, depth: int) -> Seq:
        items = Seq()
        items.location, items.lines = self._at(start), {}
        previous, tight = None, []
        while type(event := next(self._events)) is not yaml.SequenceEndEvent:
            items.lines[len(items)] = event.start_mark.line + 1
            items.append(self._value(event, depth))
            if start.flow_style and _unquoted(event) and _unquoted(previous):
                tight += [event] * (self._between(previous, event) == ",")
            previous = event
        # In `[a,b,c]` the commas are meant. In `[curl, --noproxy, a,b]` the last is not.
        if tight and re.search(r",\s", self._between(start, event)):
            advice = "put the value in quotes, or a space after the comma if two are meant"
            self._warn(tight[0], f"inside [ ] a comma splits a value in two; {advice}")
        return items

    def _mapping(self, start: Any, depth: int) -> Map:
        mapping = Map()
        mapping.location, mapping.lines = self._at(start), {}
        merged: list[Any] = []
        previous: tuple[Any, Any] = None, None
        while type(event := next(self._events)) is not yaml.MappingEndEvent:
            key = self._value(event, depth)
            if key is None and type(event) is yaml.ScalarEvent:
                key = event.value
            value = self._value(value_event := next(self._events), depth)
            if start.flow_style and isinstance(key, str):
                key = self._flow_key(key, event, value_event, *previous)
                previous = key, value_event
            if is_bare(key):
                self._warn(event, f"a key {key.explained()}")
            if is_bare(key) and key in mapping:
                self._report(event, f"a key {key.explained()}")
            elif not isinstance(key, str):
                self._report(event, "a key must be plain text; quote a value that starts with '{{'")
            elif key == "<<" and isinstance(key, Unquoted):
                sources = value if isinstance(value, Seq) else [value]
                if not all(isinstance(source, Map) for source in sources):
                    self._report(event, "<< takes a mapping, or a list of mappings")
                merged += (source for source in sources if isinstance(source, Map))
            elif key in mapping and not self._last_wins:
                first = mapping.lines[key]
                self._report(event, f"duplicate key '{key}'; it is first given on line {first}")
            else:
                if key in mapping:
                    self._warn(
                        event, f"'{key}' is given again, so line {mapping.lines[key]} is ignored"
                    )
                key = key if isinstance(key, StrayKey) else traced(str(key), origin_of(key))
                mapping[key], mapping.lines[key] = value, event.start_mark.line + 1
        for source in merged:
            for key in (key for key in source if key not in mapping):
                mapping[key], mapping.lines[key] = source[key], source.lines[key]
        return mapping

    def _flow_key(self, key: str, event: Any, value: Any, last_key: Any, last_value: Any) -> str:
        """The key, marked if it may be the rest of the value before it."""
        after = None
        if is_bare(last_key):
            after = last_key.after
        elif _unquoted(last_value):
            after = str(last_key)
        if ":" not in self._between(event, value):
            return StrayKey(key, after)
        if after is not None and self._text[event.start_mark.index - 1] == ",":
            return StrayKey(key, after, bare=False)
        return key

    def _between(self, first: Any, second: Any) -> str:
        return self._text[first.end_mark.index : second.start_mark.index]

    def _tagged(self, event: Any, argument: Any) -> Deferred:
        tag = event.tag.removeprefix("!")
        value = Deferred(tag, argument, self._at(event), self._base, self._bindings)
        if tag not in TAGS:
            # Not quoted back: a password that starts with ! is read as a tag.
            names = [f"!{name}" for name in TAGS]
            advice = suggestion(event.tag, names) or f"; the tags are {', '.join(names)}"
            self._report(event, f"unknown tag (quote text that starts with !){advice}")
        elif fault := value.fault():
            self._report(event, fault)
        else:
            return value
        return Deferred("fact", "?", value.location, value.base)

    def _at(self, event: Any) -> Location:
        return Location(self._source, event.start_mark.line + 1)

    def _report(self, event: Any, message: str) -> None:
        self._problems.append(Problem(self._at(event), message))

    def _warn(self, event: Any, message: str) -> None:
        self._warnings.append(Problem(self._at(event), message))

    def _fatal(self, event: Any, message: str) -> InputError:
        return InputError.at(self._at(event), message)
