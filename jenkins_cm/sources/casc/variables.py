"""Where the value of a `${NAME}` comes from: this machine, and then the controller."""

from __future__ import annotations

import base64
import os
import re
from collections.abc import Mapping
from functools import cached_property

from jenkins_cm.errors import JenkinsCmError
from jenkins_cm.resources.turn import Files
from jenkins_cm.secrets import is_login_name, is_secret

_PLUGIN = "configuration-as-code"
NOT_FROM_HERE = frozenset(
    """HOME HOSTNAME JAVA_HOME JENKINS_API_TOKEN JENKINS_HOME JENKINS_USER_ID PATH PWD
    USER""".split()  # noqa: SIM905
)
"""In this environment they speak of this machine and its login, and not of the controller."""
_FILE = re.compile(r"(?:read)?file(base64)?:(.+)", re.IGNORECASE | re.DOTALL)
_PROPERTY = re.compile(r"(?m)^[ \t]*([^#!\s](?:\\.|[^\s:=\\])*)[ \t]*[:=]?[ \t]*(.*)")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.))")


class Variables:
    """`reveal`: the controller may send values. Otherwise it only says if a default is in force."""

    def __init__(self, files: Files, given: Mapping[str, str | None], *, reveal: bool) -> None:
        self._files, self._given, self._reveal = files, given, reveal
        self._wanted: set[str] = set()
        self._answers: dict[str, str | None] = {}
        self._unreachable = False
        self.secrets_used = 0

    def lookup(self, name: str, default: str | None) -> str | None:
        value = self._local(name)
        if value is None and (self._reveal or default is not None):
            value = self._remote(name, default)
        if value is not None and value != default and is_secret(name.rpartition("/")[2], value):
            self._conceal(value)
        return value

    def ask_controller(self) -> bool:
        """About what was looked up in vain. True if another pass may then come out otherwise."""
        names, self._wanted = sorted(self._wanted), set()
        try:
            if not names or (jenkins := self._files.controller()) is None:
                return False
            overview = jenkins.overview()
            if overview and _PLUGIN not in overview.running:
                return False
            self._answers |= jenkins.bridge.call("variables", names=names, reveal=self._reveal)
            self._digest = jenkins.bridge.digest
        except JenkinsCmError:
            self._unreachable = True  # So a default may not be what it runs with.
        return True

    def _remote(self, name: str, default: str | None) -> str | None:
        if self._unreachable:
            return None
        if name not in self._answers:
            self._wanted.add(name)
        if (answer := self._answers.get(name)) is None:
            return default
        if self._reveal:
            return answer
        return default if answer == self._digest(default or "") else None

    def _local(self, name: str) -> str | None:
        files = self._files
        if name in self._given:
            return self._given[name]
        if file := _FILE.fullmatch(name):
            if not os.path.isfile(files.path(file[2])):
                return None
            content = files.read_bytes(file[2])
            text = (
                base64.b64encode(content).decode() if file[1] else content.decode(errors="replace")
            )
            inside = files.path(file[2]).resolve().is_relative_to(files.path(".").resolve())
            return text if inside else self._stored(name, text)
        path = f"{os.environ.get('SECRETS', '/run/secrets')}/{name}"
        if os.path.isfile(path):
            return self._stored(name, files.read_text(os.path.abspath(path)).strip())
        if name not in NOT_FROM_HERE and name in os.environ:
            return os.environ[name]
        return self._stored(name, self._properties.get(name))

    def _stored(self, name: str, value: str | None) -> str | None:
        """One that is kept among secrets, or outside the project, is one, whatever it is called."""
        if value and not is_login_name(name):
            self._conceal(value)
        return value

    def _conceal(self, value: str) -> None:
        self.secrets_used += 1
        self._files.conceal(value)

    @cached_property
    def _properties(self) -> dict[str, str]:
        """Java's format, which is always Latin-1."""
        path = os.path.abspath(os.environ.get("SECRETS_FILE", "/run/secrets/secrets.properties"))
        text = self._files.read_bytes(path).decode("latin-1") if os.path.isfile(path) else ""
        text = re.sub(r"(?<!\\)((?:\\\\)*)\\\n[ \t]*", r"\1", text.replace("\r\n", "\n"))
        return {_unescaped(key): _unescaped(value) for key, value in _PROPERTY.findall(text)}


def _unescaped(text: str) -> str:
    named = {"n": "\n", "r": "\r", "t": "\t", "f": "\f"}
    return _ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else named.get(m[2], m[2]), text)
