"""Folders, multibranch projects and organization folders."""

from __future__ import annotations

from itertools import count

from jenkins_cm.sandbox.classes.jobs import ITEM, require
from jenkins_cm.sandbox.xstream.markup import Node, parse
from jenkins_cm.sandbox.xstream.schema import (
    FLAG,
    FREE,
    INT,
    LIST,
    MAYBE_LIST,
    OBJECT,
    TEXT,
    TRUE,
    Field,
    JavaClass,
    many,
    number,
    one,
    owner,
    text,
)

_FOLDERS = "com.cloudbees.hudson.plugins.folder"
_FOLDER_VIEWS = f"{_FOLDERS}.views.DefaultFolderViewHolder"
_ORPHANS = f"{_FOLDERS}.computed.DefaultOrphanedItemStrategy"
_MULTIBRANCH = "org.jenkinsci.plugins.workflow.multibranch"
_ORGANIZATION = "jenkins.branch.OrganizationFolder"
_CHILD = "jenkins.branch.OrganizationChild"
_DAILY = (
    f"<{_FOLDERS}.computed.PeriodicFolderTrigger><spec>H H/4 * * *</spec>"
    f"<interval>86400000</interval></{_FOLDERS}.computed.PeriodicFolderTrigger>"
)
_BACK = owner("../..")


def _folder(views: str, icon: str) -> dict[str, Field]:
    return ITEM | {
        "properties": LIST,
        "folderViews": one(default=views),
        "healthMetrics": LIST,
        "icon": one(default=icon),
    }


def _computed_folder(views: str) -> dict[str, Field]:
    return _folder(views, "jenkins.branch.MetadataActionFolderIcon") | {
        "orphanedItemStrategy": one(default=_ORPHANS),
        "triggers": LIST,
        "disabled": FLAG,
    }


def _migrate_folder(folder: Node) -> None:
    """Views once stood in the folder itself."""
    if folder.find("folderViews") is None and folder.all("views/*"):
        holder = folder.put(Node("folderViews", attributes={"class": _FOLDER_VIEWS}))
        holder.children += folder.all("views") + folder.all("primaryView")


def view_owner() -> Node:
    return Node("owner", None, {"class": f"{_FOLDERS}.Folder", "reference": "../../../.."})


def _default_view(holder: Node) -> None:
    views = holder.child("views")
    if not views.children:
        views.children.append(
            parse(
                "<hudson.model.AllView><name>All</name>"
                '<properties class="hudson.model.View$PropertyList"/></hudson.model.AllView>'
            )
        )
        views.children[0].put(view_owner())


def _load_organization(folder: Node) -> None:
    require(folder, "navigators", "projectFactories")
    properties = folder.child("properties")
    properties.child(f"{_CHILD}TriggersProperty")
    properties.child(f"{_CHILD}OrphanedItemsProperty")


def _load_multibranch(project: Node) -> None:
    """A source with no id gets the lowest free number, whatever it had before."""
    sources = project.child("sources").all("data/*/source")
    taken = {source.value("id") for source in sources}
    free = (id for id in map(str, count(1)) if id not in taken)
    for source in sources:
        if source.find("id") is None:
            source.children.insert(0, Node("id", next(free)))


def _new_organization(folder: Node) -> None:
    """It adds its defaults without looking, so the two properties stand twice."""
    _load_organization(folder)
    defaults = (f"{_CHILD}TriggersProperty", f"{_CHILD}OrphanedItemsProperty")
    folder.child("properties").children += map(Node, defaults)
    folder.child("triggers").put(parse(_DAILY))
    if not folder.all("projectFactories/*"):
        folder.child("projectFactories").child(f"{_MULTIBRANCH}.WorkflowMultiBranchProjectFactory")


def _keep_for_ever(strategy: Node) -> None:
    """With a limit of 0, or none, it is made anew by a constructor that lacks `abortBuilds`."""
    for limit in ("daysToKeep", "numToKeep"):
        if (strategy.value(limit) or "0") == "0":
            strategy.remove(limit)
            strategy.remove("abortBuilds")


CLASSES = [
    JavaClass(
        f"{_MULTIBRANCH}.WorkflowMultiBranchProjectFactory", {"scriptPath": text("Jenkinsfile")}
    ),
    JavaClass(
        f"{_FOLDERS}.Folder",
        _folder(_FOLDER_VIEWS, f"{_FOLDERS}.icons.StockFolderIcon"),
        role="item",
        migrate=_migrate_folder,
    ),
    JavaClass(
        _FOLDER_VIEWS,
        {
            "views": LIST,
            "primaryView": TEXT,
            "tabBar": one(default="hudson.views.DefaultViewsTabBar"),
        },
        migrate=_default_view,
    ),
    JavaClass(f"{_FOLDERS}.health.WorstChildHealthMetric", {"nonRecursive": FLAG}),
    JavaClass(f"{_FOLDERS}.computed.PeriodicFolderTrigger", {"spec": TEXT, "interval": INT}),
    JavaClass(
        _ORPHANS,
        {
            "pruneDeadBranches": TRUE,
            "daysToKeep": number(-1),
            "numToKeep": number(-1),
            "abortBuilds": FLAG,
        },
        migrate=_keep_for_ever,
    ),
    JavaClass(
        f"{_MULTIBRANCH}.WorkflowMultiBranchProject",
        _computed_folder("jenkins.branch.MultiBranchProjectViewHolder")
        | {"sources": FREE, "factory": one(default=f"{_MULTIBRANCH}.WorkflowBranchProjectFactory")},
        role="item",
        on_load=_load_multibranch,
    ),
    JavaClass("jenkins.branch.MultiBranchProjectViewHolder", {"owner": _BACK}),
    JavaClass("jenkins.branch.MetadataActionFolderIcon", {"owner": _BACK}),
    JavaClass("jenkins.branch.MultiBranchProject$BranchSourceList", {"data": LIST, "owner": _BACK}),
    JavaClass(
        "jenkins.branch.BranchSource",
        {"source": OBJECT, "strategy": OBJECT, "buildStrategies": MAYBE_LIST},
        vital="source",
    ),
    JavaClass(
        f"{_MULTIBRANCH}.WorkflowBranchProjectFactory",
        {"owner": _BACK, "scriptPath": text("Jenkinsfile")},
    ),
    JavaClass(
        _ORGANIZATION,
        _computed_folder(f"{_ORGANIZATION}ViewHolder")
        | {
            "navigators": LIST,
            "projectFactories": LIST,
            "buildStrategies": LIST,
            "strategy": OBJECT,
        },
        role="item",
        on_load=_load_organization,
        on_create=_new_organization,
    ),
    JavaClass(f"{_ORGANIZATION}ViewHolder", {"owner": Field("owner", "../..", _ORGANIZATION)}),
    JavaClass(
        f"{_CHILD}TriggersProperty",
        {"templates": many(default=_DAILY)},
    ),
    JavaClass(
        f"{_CHILD}OrphanedItemsProperty",
        {"strategy": one(default=f"{_CHILD}OrphanedItemsProperty$Inherit")},
    ),
]
