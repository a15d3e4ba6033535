"""Every failure that a user can cause or meet. Any other exception is a bug."""

from __future__ import annotations

import os
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

_MOST_LISTED = 12
_NEAREST = 5
_ALL_NAMES = "JENKINS_CM_ALL_NAMES"


class JenkinsCmError(Exception):
    """A failure whose text says what happened and what to do next."""


@dataclass(frozen=True, slots=True, order=True)
class Location:
    """A place in a user's file. Line 0 stands for the file as a whole."""

    file: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True, slots=True, order=True)
class Problem:
    """One fault in a user's input."""

    location: Location
    message: str

    def __str__(self) -> str:
        return f"{self.location}: {self.message}"


class InputError(JenkinsCmError):
    """A manifest, or a file that it names, is wrong. Holds every fault that was found."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(set(problems))
        super().__init__("\n".join(map(str, self.problems)))

    @classmethod
    def at(cls, location: Location, message: str) -> InputError:
        return cls([Problem(location, message)])


class ResourceError(JenkinsCmError):
    """One resource cannot be brought to its declared state."""


class NotReady(ResourceError):
    """The controller lacks something, such as a plugin, that an earlier resource may bring.

    A plan shows the resource as changing, and not as failed, if an earlier change can bring one
    of the things in `needs`; see `Drift.effects`. With no `needs`, any earlier change will do.
    """

    needs: Sequence[str] = ()
    others: Sequence[NotReady] = ()
    """What else the same resource lacks."""

    def __init__(self, *message: object, needs: Sequence[str] = ()) -> None:
        super().__init__(*message)
        self.needs = needs or self.needs


class NeedsPlugin(NotReady):
    """The controller lacks a class, setting or permission, and it is not known whose it is."""

    needs = ("plugin",)


def check_all(*checks: Callable[[], object]) -> None:
    """Run independent checks so that a lack which a plan excuses cannot hide the next fault."""
    lacking = []
    for check in checks:
        try:
            check()
        except NotReady as error:
            lacking += [error, *error.others]
    if lacking:
        lacking[0].others = lacking[1:]
        raise lacking[0]


class Stale(ResourceError):
    """A write was not made, since someone changed the resource after it was compared.

    The run reads it again, compares, and writes what is then left to do.
    """


class NeedsCompanion(ResourceError):
    """A write was refused alone, and may work as one with the change to a later resource.

    The run gives that one its turn first, if nothing else stands between them, and tries again.
    """

    def __init__(self, message: str, family: str) -> None:
        super().__init__(message)
        self.family = family


class IncompleteDeclaration(ResourceError):
    """Some entries may not have been read, so nothing may be removed for being undeclared."""


class ControllerError(JenkinsCmError):
    """A request to the controller failed. Its text is the cause, and then any advice."""

    def __init__(self, cause: str, advice: str | None = None) -> None:
        super().__init__(*((cause, advice) if advice else (cause,)))

    # Both are read from `args`, which a caller may replace with the text scrubbed of secrets.
    @property
    def cause(self) -> str:
        return str(self.args[0])

    @property
    def advice(self) -> str | None:
        return str(self.args[1]) if self.args[1:] else None

    def __str__(self) -> str:
        return "; ".join(self.args)


class ControllerUnusable(ControllerError):
    """No request can succeed: the server is unreachable, refuses the login or is not Jenkins."""

    def __str__(self) -> str:
        return super().__str__() + ("." if self.advice else "")


class OutcomeUnknown(ControllerError):
    """A write was sent and its answer was lost. Only a read can tell whether it happened."""


class StateError(JenkinsCmError):
    """The state directory cannot be used."""


class PlanRefused(JenkinsCmError):
    """A saved plan cannot be read, or no longer holds. Nothing was written."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """The closing words for a message about a misspelt name; empty if nothing is close."""
    from difflib import get_close_matches

    by_folded = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), by_folded, n=1, cutoff=0.6)
    return f"; did you mean '{by_folded[close[0]]}'?" if close else ""


class Names:
    """Names that many misspelt words may be held against, as in a manifest with a typo in a loop.

    The first few words are compared with every name. Each later one is compared with those that
    begin or end most like it, since a slip leaves one of its two ends alone.
    """

    _THOROUGH = 3
    _NEIGHBOURS = 4

    def __init__(self, known: Iterable[str]) -> None:
        self._known = list(known)
        self._forwards = sorted((name.lower(), name) for name in self._known)
        self._backwards = sorted((name.lower()[::-1], name) for name in self._known)
        self._given: dict[str, str] = {}

    def suggestion(self, word: str) -> str:
        if word not in self._given:
            few = len(self._given) < self._THOROUGH or len(self._known) <= 4 * self._NEIGHBOURS
            self._given[word] = suggestion(word, self._known if few else self._near(word.lower()))
        return self._given[word]

    def _near(self, word: str) -> Iterator[str]:
        for names, spelt in ((self._forwards, word), (self._backwards, word[::-1])):
            at = bisect_left(names, (spelt, ""))
            yield from (n for _, n in names[max(at - self._NEIGHBOURS, 0) : at + self._NEIGHBOURS])


def nearest(word: str, known: Iterable[str], rest: str = f"{_ALL_NAMES}=1 lists all") -> str:
    """The names for a message: all of a short list, and of a long one those most like `word`.

    `rest` says where to find the others, where a command or a page has them.
    """
    from difflib import SequenceMatcher

    names = list(dict.fromkeys(known))
    if len(names) <= _MOST_LISTED or os.environ.get(_ALL_NAMES):
        return ", ".join(names)
    matcher = SequenceMatcher(b=word.lower()[:100])

    def likeness(name: str) -> tuple[bool, float]:
        matcher.set_seq1(name.lower()[:100])
        return word.lower() in name.lower(), matcher.ratio()

    close = sorted(names, key=likeness, reverse=True)[:_NEAREST]
    return f"{', '.join(close)} and {len(names) - len(close):,} more; {rest}"


def backslashes(path: str) -> str:
    """The closing words for a message about a path in Windows' spelling; empty for any other."""
    if re.search(r"[\0\a\b\t\n\v\f\r\x1b]", path):
        return (
            "; it contains a control character, perhaps from a backslash inside double quotes: "
            "separate folders with / and remove any line break from the path"
        )
    if re.search(r"(^|/)[A-Za-z]:[\\/]", path):
        return "; this system has no drive letters: give the path from the manifest, with slashes"
    if "\\" in path:
        return f"; a backslash does not separate folders here: write {path.replace(chr(92), '/')}"
    return ""


def describe_bug(error: BaseException, *, with_text: bool = False) -> str:
    """An exception's own text is left out unless the caller will scrub it of secrets."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    frame = next((f for f in reversed(frames) if "jenkins_cm" in f.filename), frames[-1])
    where = f"{frame.filename.rpartition('jenkins_cm/')[2]}:{frame.lineno}"
    text = f" ({error})" if with_text else ""
    return f"{type(error).__name__}{text} at {where}; this is a bug in jenkins-cm, please report it"


def describe(error: BaseException) -> str:
    return str(error) if isinstance(error, JenkinsCmError) else describe_bug(error)
