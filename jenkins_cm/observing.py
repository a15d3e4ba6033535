"""What a result was made from, in a form that can be looked at again.

Job Builder's driver runs this file too, so it imports nothing of jenkins-cm.
"""

from __future__ import annotations

import glob
import hashlib
import os
import stat
from collections.abc import Mapping


class Observations:
    """Answers by their questions."""

    def __init__(self) -> None:
        self.answers: dict[tuple[str, str], str | None] = {}
        self.complete = True
        """False if anything else had a part in the result, or if an answer changed meanwhile."""

    def add(self, kind: str, subject: str, answer: str | None) -> None:
        if self.answers.get((kind, subject), answer) != answer:
            self.complete = False
        self.answers[kind, subject] = answer

    def look(self, kind: str, subject: str) -> None:
        """Just before it is used."""
        if (kind, subject) not in self.answers:
            self.add(kind, subject, observe(kind, subject))


def observe(kind: str, subject: str, environment: Mapping[str, str] = os.environ) -> str | None:
    """What can be learnt from one file, folder, path, glob or variable on this machine."""
    try:
        if kind == "file":
            if not os.path.isfile(subject):  # A pipe can be read only once.
                return None
            with open(subject, "rb", buffering=0) as file:
                return hashlib.sha256(file.read()).hexdigest()
        if kind == "path":
            return f"{os.path.realpath(subject)} {stat.S_IFMT(os.stat(subject).st_mode)}"
        if kind == "listing":
            names = set(os.listdir(subject)) - {"__pycache__"}
            return _described([os.path.join(subject, name) for name in names])
        if kind == "glob":
            return _described(glob.glob(subject, recursive=True))
    except (OSError, ValueError):
        return None
    return environment.get(subject)


def _described(paths: list[str]) -> str:
    return ascii([(path, os.path.isdir(path)) for path in sorted(paths)])
