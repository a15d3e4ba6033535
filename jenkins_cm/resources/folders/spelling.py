"""Paths as the controller spells them.

Jenkins ignores letter case in the names of items. But until its next start, a folder that was made
or updated from XML finds its children by their exact names only, and so does a URL through it.
"""

from __future__ import annotations

from functools import partial

from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.turn import Turn


def as_live(turn: Turn, path: str) -> str:
    """What does not exist keeps the spelling that its own entry gives it, or else this one."""
    folder, name = paths.parent(path), paths.leaf(path)
    if not folder:
        return path  # At the top, every spelling works.
    folder = as_live(turn, folder)
    exact, alike = turn.shared((as_live, paths.key(folder)), partial(_children, turn, folder))
    if name not in exact:
        declared = turn.shared(as_live, partial(_declared, turn))
        name = alike.get(paths.key(name)) or declared.get(paths.key(path), name)
    return paths.join(folder, name)


def in_live_folder(turn: Turn, path: str) -> str:
    """The same for the folders around something, whose own name stays as it is."""
    return paths.join(as_live(turn, paths.parent(path)), paths.leaf(path))


def _children(turn: Turn, folder: str) -> tuple[set[str], dict[str, str]]:
    names = set(turn.jenkins.rest.children(folder) or ())
    return names, {paths.key(name): name for name in sorted(names)}


def _declared(turn: Turn) -> dict[str, str]:
    names = (paths.tidy(each.name) for each in turn.declared("job"))
    return {paths.key(name): paths.leaf(name) for name in names}
