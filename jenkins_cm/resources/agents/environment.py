"""An agent's environment variables, in its XML."""

from __future__ import annotations

from lxml import etree

from jenkins_cm.config_xml import Element, get_text, set_text
from jenkins_cm.config_xml.editing import drop, part, put
from jenkins_cm.resources.values.variables import VARIABLES_PROPERTY


def variables(root: Element) -> dict[str, str]:
    return {name: get_text(value) for name, value in variable_parts(root)}


def variable_parts(root: Element) -> list[tuple[str, Element]]:
    found = root.findall(f"nodeProperties/{VARIABLES_PROPERTY}/envVars/tree-map/string")
    return list(zip(map(get_text, found[::2]), found[1::2], strict=False))


def set_variables(root: Element, declared: dict[str, str | None]) -> None:
    """`EnvVars` is stored in Java's serial form, and is loaded in the order written."""
    live = variables(root)
    wanted = {name: live.get(name) if value is None else value for name, value in declared.items()}
    names = sorted((name for name in wanted if wanted[name] is not None), key=str.lower)
    if not names:
        drop(root, f"nodeProperties/{VARIABLES_PROPERTY}")
        return
    holder = part(part(root, "nodeProperties"), VARIABLES_PROPERTY)
    drop(holder, "envVars")
    stored = etree.SubElement(holder, "envVars", serialization="custom")
    part(stored, "unserializable-parents")
    tree = part(stored, "tree-map")
    part(part(tree, "default"), "comparator", "java.lang.String$CaseInsensitiveComparator")
    put(tree, "int", len(names))
    for name in names:
        for text in (name, wanted[name]):
            set_text(etree.SubElement(tree, "string"), text or "")
