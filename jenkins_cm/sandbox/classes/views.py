"""Views."""

from __future__ import annotations

import re

from jenkins_cm.sandbox.xstream.markup import Node
from jenkins_cm.sandbox.xstream.schema import (
    FLAG,
    FREE,
    MAYBE_LIST,
    TEXT,
    JavaClass,
)

_VIEW = {
    "owner": FREE,
    "name": TEXT,
    "description": TEXT,
    "filterExecutors": FLAG,
    "filterQueue": FLAG,
    "properties": MAYBE_LIST,
}


def _migrate_list(view: Node) -> None:
    try:
        re.compile(view.value("includeRegex") or "")
    except re.error:
        view.remove("includeRegex")
    if names := view.find("jobNames"):
        distinct = {(each.text or "").lower(): each for each in reversed(names.all("string"))}
        comparator = [
            Node("comparator", attributes={"class": "java.lang.String$CaseInsensitiveComparator"})
            for _ in names.all("comparator")
        ]
        names.children = comparator + [distinct[key] for key in sorted(distinct)]


CLASSES = [
    JavaClass("hudson.model.AllView", _VIEW, symbol="all", role="view"),
    JavaClass("hudson.model.MyView", _VIEW, symbol="myView", role="view"),
    JavaClass(
        "hudson.model.ProxyView", _VIEW | {"proxiedViewName": TEXT}, symbol="proxy", role="view"
    ),
    JavaClass(
        "hudson.model.ListView",
        _VIEW
        | {
            "jobNames": MAYBE_LIST,
            "jobFilters": MAYBE_LIST,
            "columns": MAYBE_LIST,
            "includeRegex": TEXT,
            "recurse": FLAG,
        },
        symbol="list",
        role="view",
        migrate=_migrate_list,
    ),
]
