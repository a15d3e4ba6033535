"""Ids that Job DSL draws anew at each run, which would void receipts and saved plans.

The rules of the comparison pass over them too, since a seed job has left others.
"""

from __future__ import annotations

import itertools
import re
import uuid

_DRAWN = re.compile(
    r"(<randomName>choice-parameter-|<id>dashboard_portlet_|\.DeploymentTask>\s*<id>)[0-9a-v]+(?=<)"
    r"|(<[\w.]+\.(?:Git|ListSubversionTags)ParameterDefinition>(?:(?!Definition>).)*?<uuid>)"
    r"[-0-9a-f]{36}",
    re.DOTALL,
)


def steadied(xml: str, name: str) -> str:
    """With ids that follow from the item's name and their order."""
    numbers = itertools.count()

    def steady(found: re.Match[str]) -> str:
        made = uuid.uuid5(uuid.NAMESPACE_URL, f"{name}#{next(numbers)}")
        return f"{found[1]}{made.time_low}" if found[1] else f"{found[2]}{made}"

    return _DRAWN.sub(steady, xml)
