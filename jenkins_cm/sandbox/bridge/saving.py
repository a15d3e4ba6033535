"""A write reaches the disk, or leaves nothing in memory either."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from jenkins_cm.sandbox.bridge.protocol import BridgeError, Context, Json, verb
from jenkins_cm.sandbox.classes.credentials import SYSTEM_STORE
from jenkins_cm.sandbox.model.failures import JavaException


@contextmanager
def durably(undo: Callable[[], object]) -> Iterator[None]:
    try:
        yield
    except JavaException as error:
        undo()
        raise BridgeError(
            "unsaved", f"Jenkins could not save it, so the change was undone ({error.message})"
        ) from None


@verb("reload", writes=True)
def reload(context: Context, call: Json) -> None:
    jenkins = context.jenkins
    kind, _, name = call["target"].partition(":")
    folder = name.rpartition("/")[0] if kind == "view" else name
    if kind == "node":
        jenkins.nodes.reload(name)
    elif not folder:
        jenkins.settings.reload(SYSTEM_STORE if kind == "store" else "hudson")
    elif item := jenkins.items.get(folder):
        item.reload()
