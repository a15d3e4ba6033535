"""Keeping a config before it is overwritten or deleted, and putting its secrets back."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from jenkins_cm.config_xml import Element, get_text
from jenkins_cm.config_xml.withholding import Recovery
from jenkins_cm.controller import BridgeError, Call, Controller
from jenkins_cm.resources.providers.xml.declaration import parse_stored
from jenkins_cm.resources.undo import BackupSource
from jenkins_cm.state.backups import Backup, Backups


def backup_name(target: str) -> str:
    """A job's backups go by its path, and all others by the bridge's name for their target."""
    return target.removeprefix("item:")


def back_up(
    jenkins: Controller,
    backups: Backups,
    target: str,
    xml: str,
    before: str,
    secrets: Sequence[str] = (),
) -> None:
    parse_stored(xml, name := backup_name(target))
    seal = partial(jenkins.bridge.seal, Call("read", target=target)) if jenkins.administer else None
    backups.save(name, xml, secrets, before, seal)


def recovered(
    source: BackupSource, backup: Backup, live: Element | None
) -> tuple[Element, Recovery]:
    """Its config, with those of its plain secrets that can be found."""
    root = parse_stored(backup.xml, backup.item)
    recovery = Recovery([*_sealed_texts(source, backup), *source.texts], source.digest)
    recovery.put_back(root, backup.withheld, live)
    for secret in recovery.found:
        source.conceal(secret)
    if recovery.unsure:
        now = "it is left out" if live is None else "the live one is kept"
        source.warn(
            "Backups contain no plain-text secrets, and no variable has the missing secret, so "
            f"{now}; check {', '.join(recovery.unsure)}."
        )
    return root, recovery


def _sealed_texts(source: BackupSource, backup: Backup) -> list[str]:
    with suppress(BridgeError):  # A rebuilt controller has another key.
        if backup.sealed and source.jenkins.administer:
            root = parse_stored(source.jenkins.bridge.unseal(backup.sealed)["xml"], backup.item)
            return [
                text for one in root.iter("*") for text in (get_text(one), *map(str, one.values()))
            ]
    return []
