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
