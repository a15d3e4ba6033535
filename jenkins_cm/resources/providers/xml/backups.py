"""Keeping a config before it is overwritten or deleted, and making it whole again."""

from __future__ import annotations

from collections.abc import Sequence

from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.withholding import Recovery
from jenkins_cm.resources.providers.xml.declaration import parse_stored
from jenkins_cm.resources.undo import BackupSource
from jenkins_cm.state.backups import Backup, Backups


def back_up(
    backups: Backups, name: str, xml: str, before: str, secrets: Sequence[str] = ()
) -> None:
    parse_stored(xml, name)
    backups.save(name, xml, secrets, before)


def recovered(
    source: BackupSource, backup: Backup, live: Element | None
) -> tuple[Element, Recovery]:
    """Its config, with those of its plain secrets that can be found."""
    root, recovery = parse_stored(backup.xml, backup.item), Recovery(source.texts, source.digest)
    recovery.put_back(root, backup.withheld, live)
    for secret in recovery.found:
        source.conceal(secret)
    if recovery.unsure:
        now = "it is left out" if live is None else "the live one is kept"
        source.warn(
            f"A backup holds no plain secret, and no variable has the one that it lacks, so {now};"
            f" check {', '.join(recovery.unsure)}."
        )
    return root, recovery
