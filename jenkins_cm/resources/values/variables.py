"""Environment variables, as the controller and its agents both hold them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from jenkins_cm.change import Change
from jenkins_cm.letter_case import fold
from jenkins_cm.secrets import is_secret

VARIABLES_PROPERTY = "hudson.slaves.EnvironmentVariablesNodeProperty"


def check_distinct(names: Collection[str]) -> None:
    if len(set(map(fold, names))) < len(names):
        raise ValueError("two variables differ only in letter case, which Jenkins ignores")


def variable_changes(path: str, old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Change]:
    """An empty variable is a setting, and spaces count: neither holds for other fields."""
    for key in {**new, **old}:
        if old.get(key) != new.get(key):
            change = Change(f"{path}/{key}", old.get(key), new.get(key))
            secret = is_secret(key, change.old) or is_secret(key, change.new)
            yield change.hidden() if secret else change
