"""Keeping an item's config before it is overwritten or deleted, and putting it back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from jenkins_cm import config_xml
from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.comparison import path_of
from jenkins_cm.controller import Controller
from jenkins_cm.errors import JenkinsCmError, suggestion
from jenkins_cm.resources.items import paths
from jenkins_cm.resources.items.config import is_reset_by_creation, parse_stored
from jenkins_cm.secrets import is_placeholder, is_sealed
from jenkins_cm.state.backups import Backup, Backups


def back_up(
    backups: Backups, path: str, xml: str, before: str, secrets: Sequence[str] = ()
) -> None:
    """Ciphertext is kept. A secret in plain text is not, and nor is one that came masked."""
    root = parse_stored(xml, path)
    named = [element for element, _ in config_xml.select(root, secrets)]
    withheld = []
    for element in dict.fromkeys([*config_xml.secret_elements(root), *named]):
        if element.text and (is_placeholder(element.text) or not is_sealed(element.text)):
            withheld.append(address(element))
            element.text = None
    backups.save(path, config_xml.serialise(root) if withheld else xml, withheld, before)


def address(element: Element) -> str:
    """An XPath that goes by an item's name where it has one, and so outlives a reordering."""
    steps = []
    for each in [element, *element.iterancestors()][:-1]:
        step = path_of(each).rpartition("/")[2]
        name, holder = each.findtext("name") or "", each.getparent()
        if "." in each.tag and name.isprintable() and name and "'" not in name:
            by_name = f"{each.tag}[name='{name}']"
            if holder is not None and holder.xpath(by_name) == [each]:
                step = by_name
        steps.append(step)
    return "/".join(reversed(steps))


def backups_of(backups: Backups, path: str) -> list[Backup]:
    if found := backups.of(paths.tidy(path)):
        return found
    known = [backup.item for backup in backups.newest()]
    hint = suggestion(path, known) or "; --list shows the jobs that have one"
    raise JenkinsCmError(f"this state directory has no backup of '{path}' on this controller{hint}")


def restore(jenkins: Controller, backups: Backups, path: str, number: int) -> Iterator[str]:
    """Put a backup back, with the deleted folders around it and what was deleted inside it."""
    found = backups_of(backups, path)
    if number > len(found):
        count = f"{len(found)} backup" + "s" * (len(found) > 1)
        raise JenkinsCmError(f"'{path}' has {count}; --list numbers them")
    chosen = found[number - 1]
    for folder in reversed([*paths.ancestors(chosen.item)]):
        if jenkins.rest.children(folder) is None:
            if not (around := backups.of(folder)):
                raise JenkinsCmError(f"the folder '{folder}' is gone and has no backup; create it")
            yield _put_back(jenkins, backups, around[0])
    yield _put_back(jenkins, backups, chosen)
    if chosen.before == "delete":
        for other in backups.newest():
            went_along = (other.run, other.before) == (chosen.run, "delete")
            inside = paths.within(paths.parent(other.item), chosen.item)
            if went_along and inside and jenkins.rest.item_xml(other.item) is None:
                yield _put_back(jenkins, backups, other)


def _put_back(jenkins: Controller, backups: Backups, backup: Backup) -> str:
    path, rest = backup.item, jenkins.rest
    root = parse_stored(backup.xml, path)
    if (current := rest.item_xml(path)) is None:
        rest.create_item(path, backup.xml)
        if is_reset_by_creation(root):
            rest.update_item(path, backup.xml)
    else:
        live = parse_stored(current, path)
        if not config_xml.same_kind(root, live):
            raise JenkinsCmError(
                f"'{path}' is now a {config_xml.kind(live)}, and its backup a "
                f"{config_xml.kind(root)}; rename or delete it first"
            )
        merged = config_xml.merge(root, live, ignore=backup.withheld)
        back_up(backups, path, current, "restore", backup.withheld)
        rest.update_item(path, config_xml.serialise(merged))
    if (stored := rest.item_xml(path)) is None:
        raise JenkinsCmError(f"the write was accepted, but '{path}' does not exist")
    losses = config_xml.losses(root, parse_stored(stored, path))
    if classes := [str(loss) for loss in losses if loss.is_class]:
        raise JenkinsCmError(f"'{path}' was restored only in part. {' '.join(classes)}")
    done = f"{'Recreated' if current is None else 'Restored'} {path} as of {backup.taken}."
    if backup.withheld:
        done += f" A backup holds no plain secret, so check {', '.join(backup.withheld)}."
    return done
