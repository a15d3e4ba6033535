"""The `restore` command's way of putting one item's backup back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from jenkins_cm import config_xml
from jenkins_cm.errors import JenkinsCmError, suggestion
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.jobs.sealing import is_reset_by_creation, seal
from jenkins_cm.resources.providers.xml.backups import back_up, recovered
from jenkins_cm.resources.providers.xml.declaration import parse_stored
from jenkins_cm.resources.registry import family_of, type_names, unqualified
from jenkins_cm.resources.undo import BackupSource
from jenkins_cm.state.backups import Backup, Backups


def backups_of(backups: Backups, path: str) -> list[Backup]:
    """`path` may also be a reference."""
    kind, colon, name = unqualified(path)[0].partition(":")
    is_type = kind in type_names()
    if colon and not (is_type and family_of(kind) == "job"):
        raise JenkinsCmError(
            f"'{path}' is not a job or folder; `jenkins-cm rollback` undoes changes to other types"
        )
    if found := backups.of(paths.tidy(name if colon else kind)):
        return found
    known = [backup.item for backup in backups.newest()]
    hint = suggestion(path, known) or "; --list shows the jobs that have one"
    if is_type and not colon:
        hint = "; `jenkins-cm rollback` undoes changes to other types than jobs"
    raise JenkinsCmError(f"this state directory has no backup of '{path}' on this controller{hint}")


def restore(source: BackupSource, path: str, number: int) -> Iterator[str]:
    """Put a backup back, with the deleted folders around it and what was deleted inside it."""
    jenkins, backups = source.jenkins, source.backups
    found = backups_of(backups, path)
    if number > len(found):
        count = f"{len(found)} backup" + "s" * (len(found) > 1)
        raise JenkinsCmError(f"'{path}' has {count}; --list numbers them")
    chosen = found[number - 1]
    for folder in reversed([*paths.ancestors(chosen.item)]):
        if jenkins.rest.children(folder) is None:
            if not (around := backups.of(folder)):
                raise JenkinsCmError(f"the folder '{folder}' is gone and has no backup; create it")
            yield _put_back(source, around[0])
    yield _put_back(source, chosen)
    if chosen.before == "delete":
        for other in backups.newest():
            went_along = (other.run, other.before) == (chosen.run, "delete")
            inside = paths.within(paths.parent(other.item), chosen.item)
            if went_along and inside and jenkins.rest.item_xml(other.item) is None:
                yield _put_back(source, other)


def _put_back(source: BackupSource, backup: Backup) -> str:
    path, jenkins, backups, rest = backup.item, source.jenkins, source.backups, source.jenkins.rest
    current = rest.item_xml(path)
    live = None if current is None else parse_stored(current, path)
    doubts: list[str] = []
    root, recovery = recovered(replace(source, warn=doubts.append), backup, live)
    if current is None or live is None:
        rest.create_item(path, xml := config_xml.serialise(root))
        if is_reset_by_creation(root):
            rest.update_item(path, xml)
    else:
        if not config_xml.same_kind(root, live):
            raise JenkinsCmError(
                f"'{path}' is now a {config_xml.kind(live)}, and its backup a "
                f"{config_xml.kind(root)}; rename or delete it first"
            )
        merged = config_xml.merge(root, live, ignore=recovery.incomplete)
        back_up(
            jenkins,
            backups,
            f"item:{path}",
            current,
            "restore",
            [*recovery.whole, *recovery.incomplete],
        )
        rest.update_item(path, config_xml.serialise(merged))
    if (stored := rest.item_xml(path)) is None:
        raise JenkinsCmError(f"the write was accepted, but '{path}' does not exist")
    remarks: list[str] = []
    if recovery.whole:
        seal(jenkins, path, remarks.append)
    losses = config_xml.losses(root, parse_stored(stored, path))
    if classes := [str(loss) for loss in losses if loss.is_class]:
        raise JenkinsCmError(f"'{path}' was restored only in part. {' '.join(classes)}")
    done = f"{'Recreated' if current is None else 'Restored'} {path} as of {backup.taken}."
    return " ".join([done, *doubts, *(f"Note that {each}." for each in remarks)])
