"""What is as declared once a pipeline is written, and will still not work as meant."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.merging import contested
from jenkins_cm.resources.providers.xml.comparison import XmlComparison


def of_creation(root: Element) -> Iterator[str]:
    sandboxed = (root.findtext("definition/sandbox") or "").lower() == "true"
    if root.find("definition/script") is not None and not sandboxed:
        yield (
            "its script runs outside the Groovy sandbox, so builds fail until an administrator has "
            "approved it under Manage Jenkins > In-process Script Approval"
        )


def of_update(comparison: XmlComparison, changes: Sequence[Change]) -> Iterator[str]:
    if not changes or comparison.wanted is None:
        return
    for path in contested(comparison.config.tree, comparison.root):
        if any(change.path.startswith(path) for change in changes):
            yield (
                f"the pipeline's properties step replaces {path} at each build; set it in one place"
            )
    if any(change.path.startswith("definition") for change in changes):
        yield from of_creation(comparison.wanted)
