"""The XML that an entry gives as `config` or `config_file`."""

from __future__ import annotations

from jenkins_cm.config_xml import Element, parse_declared
from jenkins_cm.errors import InputError, ResourceError
from jenkins_cm.resources.turn import Files


def given_xml(files: Files, config: str | None, config_file: str | None) -> Element:
    if config_file is not None:
        return parse_declared(files.read_bytes(config_file), str(files.path(config_file)))
    try:
        return parse_declared(config or "", "config")
    except InputError as error:
        # The line is one of the attribute's text, not of the manifest.
        problem = error.problems[0]
        line = f", line {problem.location.line}" if problem.location.line else ""
        raise ResourceError(f"config{line}: {problem.message}") from None
