"""The XML that an entry gives as `config` or `config_file`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from jenkins_cm.config_xml import check_xpath
from jenkins_cm.errors import InputError, Location, ResourceError
from jenkins_cm.local_paths import shown
from jenkins_cm.resources.turn import Files


@contextmanager
def faults_placed(files: Files, config_file: str | None) -> Iterator[None]:
    """Around parsing it. Paths are slow, so a file's is worked out only for an error."""
    try:
        yield
    except InputError as error:
        line, message = error.problems[0].location.line, error.problems[0].message
        if config_file is not None:
            raise InputError.at(Location(shown(files.path(config_file)), line), message) from None
        # The line is one of the attribute's text, not of the manifest.
        raise ResourceError(f"config{f', line {line}' if line else ''}: {message}") from None


def sound_xpaths(given: Iterable[str]) -> Iterable[str]:
    """A validator, for a list of XPaths or a mapping by them."""
    for fault in filter(None, map(check_xpath, given)):
        raise ValueError(fault)
    return given
