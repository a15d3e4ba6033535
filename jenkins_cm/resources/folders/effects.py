"""What a change to an item would bring or take away, and what other resources need of an item.

| thing | the item at that path |
|---|---|
| `new` | is about to be made, so nothing is in it |
| `folder` | can hold jobs and views |
| `store` | can hold credentials |
| `job` | can be built |
| `parameter NAME` | has that parameter; `parameter *` if its config is not known |
| `enabled` | is not disabled |
| `below` | comes with items that the manifest need not declare, such as branches |
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from jenkins_cm.change import Action, Change
from jenkins_cm.config_xml import Element, get_text
from jenkins_cm.resources.folders import paths

FOLDER = "com.cloudbees.hudson.plugins.folder.Folder"
JOBS = frozenset({"project", "flow-definition", "matrix-project", "maven2-moduleset"})
_COMPUTED = re.compile(r"MultiBranchProject|OrganizationFolder|ComputedFolder")
_PARAMETERS = "properties/hudson.model.ParametersDefinitionProperty/parameterDefinitions/*/name"


def thing(kind: str, path: str) -> str:
    return f"{kind}:{paths.key(path)}"


def needs(kind: str, path: str) -> list[str]:
    """That thing, or an item around the path that may bring it along."""
    return [thing(kind, path), *(thing("below", each) for each in paths.ancestors(path))]


def is_computed(class_name: str) -> bool:
    """Whether items of this class make their own children: branches, or repositories."""
    return _COMPUTED.search(class_name) is not None


def holds_items(root_tag: str) -> bool:
    """True for an unknown type too. A computed folder holds only what it makes itself."""
    return root_tag not in JOBS and not is_computed(root_tag)


def of(
    path: str, action: Action, root_tag: str | None = None, enabled: bool | None = None
) -> dict[str, bool]:
    """With no `root_tag`, the item may be of any type."""
    if action == "delete":
        return {thing(kind, path): False for kind in ("enabled", "below")}
    arrives = action != "update" or None  # An update leaves it what it is.
    found = {
        "new": action == "create",
        "folder": arrives and (root_tag is None or holds_items(root_tag)),
        "store": arrives and root_tag not in JOBS,
        "job": root_tag != FOLDER,
        "enabled": enabled,
        "below": action == "rename" or root_tag is None or is_computed(root_tag) or None,
    }
    return {thing(kind, path): value for kind, value in found.items() if value is not None}


def parameters(path: str, root: Element | None) -> dict[str, bool]:
    found = ["*"] if root is None else [get_text(name) for name in root.iterfind(_PARAMETERS)]
    return {thing(f"parameter {name}", path): True for name in found}


def is_enabled(root: Element) -> bool:
    """Jenkins reads `true` in any letter case."""
    return root.findtext("disabled", "").strip().lower() != "true"


def enabled_by(changes: Sequence[Change]) -> bool | None:
    """None if these changes of an item's config leave that as it is."""
    for change in changes:
        if change.path == "enable":
            return bool(change.new)
        if change.path == "disabled":
            return change.new != "true"
    return None
