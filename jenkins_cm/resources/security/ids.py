"""Whether two names are one user, or one group. The realm in force decides."""

from __future__ import annotations

from typing import Literal

from jenkins_cm.controller import Call, Controller
from jenkins_cm.letter_case import user_key

Kind = Literal["users", "groups"]


def same(jenkins: Controller, first: str, second: str, kind: Kind = "users") -> bool:
    """The controller is asked only about names that differ in nothing but letter case."""
    if first == second or user_key(first) != user_key(second):
        return first == second
    listed = jenkins.bridge.ask(Call("list", kind="id_strategies"))
    strategy = next(one["class"] for one in listed if one["name"] == kind)
    return user_key(first, strategy) == user_key(second, strategy)


def ignores_case(jenkins: Controller, user: str) -> bool:
    """Whether the id is the same user with its first letter in the other case, if it has one."""
    for at, character in enumerate(user):
        other = user[:at] + character.swapcase() + user[at + 1 :]
        if other != user and user_key(other) == user_key(user):
            return same(jenkins, user, other)
    return False
