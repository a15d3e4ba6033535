"""The two ways in which Jenkins fails."""

from __future__ import annotations


class Failure(Exception):
    """The user's mistake. Jenkins shows its text, with status 400."""


class JavaException(Exception):
    """Anything else. Over REST it is a 500 that says nothing; a script sees class and message."""

    def __init__(self, java_class: str, message: str) -> None:
        super().__init__(f"{java_class}: {message}")
        self.java_class = java_class
        self.message = message
