"""The views and credentials that a folder's own declaration accounts for."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from jenkins_cm import config_xml
from jenkins_cm.errors import JenkinsCmError
from jenkins_cm.local_paths import absolute
from jenkins_cm.resources.declared import Declared
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.jobs.prune import belongs_to_another, paths_after_moves
from jenkins_cm.resources.jobs.renaming import Names
from jenkins_cm.resources.turn import Turn

VIEW_NAMES = "folderViews/views/*/name | views/*/name"
CREDENTIAL_IDS = "properties/*/domainCredentialsMap/entry/*/*/id"


def is_accounted_for(
    turn: Turn, live: str, xpath: str, name: str, is_declared_in: Callable[[str], bool]
) -> bool:
    """Whether a view or credential in the folder `live` is not to be reported as undeclared.

    That is so if it has an entry under the folder's path after this run. It is also so if the
    folder is another manifest's, is declared absent, waits for a rename that this run does not
    make, or has it in its XML.
    """
    folder = paths_after_moves(turn)(live)
    if is_declared_in(folder) or (folder == live and live and Names.of(turn).is_leaving(live)):
        return True
    if not folder:
        return False
    entries = turn.shared(__name__, lambda: {paths.key(e.name): e for e in turn.declared("job")})
    key = paths.key(folder)
    around = (entries[at] for at in (key, *paths.ancestors(key)) if at in entries)
    if belongs_to_another(turn, folder) or any(each.absent for each in around):
        return True
    if key not in entries:
        return False
    listed = turn.shared((__name__, key, xpath), lambda: _listed(turn, entries[key], xpath))
    return listed is None or name in listed


def _listed(turn: Turn, folder: Declared, xpath: str) -> set[str] | None:
    """None if its XML is not at hand, as when it is made from a template."""
    if not folder.values.keys() & {"config", "config_file"}:
        return set()
    with suppress(JenkinsCmError):
        file = folder.text("config_file")
        if (
            source := turn.read_bytes(absolute(folder.base, file))
            if file
            else folder.text("config")
        ):
            found = config_xml.select(config_xml.parse_declared(source, "config"), [xpath])
            return {config_xml.get_text(element) for element, _ in found}
    return None
