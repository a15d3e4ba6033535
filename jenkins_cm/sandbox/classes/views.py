"""Views."""

from __future__ import annotations

import re

from jenkins_cm.sandbox.model.names import caseless
from jenkins_cm.sandbox.xstream.markup import Node
from jenkins_cm.sandbox.xstream.schema import (
    FLAG,
    FREE,
    MAYBE_LIST,
    TEXT,
    JavaClass,
    many,
)

_VIEW = {
    "owner": FREE,
    "name": TEXT,
    "description": TEXT,
    "filterExecutors": FLAG,
    "filterQueue": FLAG,
    "properties": MAYBE_LIST,
}


_COLUMNS = ("Status", "Weather", "Job", "LastSuccess", "LastFailure", "LastDuration", "BuildButton")


def _new_list(view: Node) -> None:
    """Only a new view fills these in; a posted update does not."""
    if view.find("jobNames") is None:
        view.child("jobNames").child("comparator")
    if view.find("columns") is None:
        view.child("columns").children = [Node(f"hudson.views.{name}Column") for name in _COLUMNS]
    view.child("jobFilters")


def _without_comparator(view: Node) -> None:
    view.child("jobNames").remove("comparator")


def _migrate_list(view: Node) -> None:
    try:
        re.compile(view.value("includeRegex") or "")
    except re.error:
        view.remove("includeRegex")
    if status := view.remove("statusFilter"):
        view.child("jobFilters").children += [Node("hudson.views.StatusFilter", children=[status])]
    if names := view.find("jobNames"):
        distinct = {caseless(each.text or ""): each for each in reversed(names.all("string"))}
        comparator = [
            Node("comparator", attributes={"class": "java.lang.String$CaseInsensitiveComparator"})
            for _ in names.all("comparator")
        ]
        names.children = comparator + [distinct[key] for key in sorted(distinct)]


CLASSES = [
    JavaClass("hudson.model.AllView", _VIEW),
    JavaClass("hudson.model.MyView", _VIEW),
    JavaClass("hudson.model.ProxyView", _VIEW | {"proxiedViewName": TEXT}),
    JavaClass(
        "hudson.model.ListView",
        _VIEW
        | {
            "jobNames": many("string"),
            "jobFilters": MAYBE_LIST,
            "columns": MAYBE_LIST,
            "includeRegex": TEXT,
            "recurse": FLAG,
        },
        migrate=_migrate_list,
        on_create=_new_list,
        construct=_new_list,
        getters=_without_comparator,
    ),
]
