"""The types of job and folder."""

from __future__ import annotations

from jenkins_cm.sandbox.xstream.markup import Node, parse
from jenkins_cm.sandbox.xstream.schema import (
    FLAG,
    FREE,
    INT,
    LIST,
    MAYBE_FLAG,
    MAYBE_INT,
    MAYBE_LIST,
    OBJECT,
    SECRET,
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
_PROPERTIES = "org.jenkinsci.plugins.workflow.job.properties"
_MULTIBRANCH = "org.jenkinsci.plugins.workflow.multibranch"
_ORGANIZATION = "jenkins.branch.OrganizationFolder"
_CHILD = "jenkins.branch.OrganizationChild"
_BACK = owner("../..")

_ITEM = {"actions": MAYBE_LIST, "description": TEXT, "displayName": TEXT}
_JOB = _ITEM | {"logRotator": OBJECT, "keepDependencies": FLAG}
_JOB |= {"properties": LIST}
_PROJECT = _JOB | {
    "scm": one(default="hudson.scm.NullSCM"),
    "scmCheckoutStrategy": OBJECT,
    "quietPeriod": MAYBE_INT,
    "scmCheckoutRetryCount": MAYBE_INT,
    "assignedNode": TEXT,
    "canRoam": FLAG,
    "disabled": FLAG,
    "blockBuildWhenDownstreamBuilding": FLAG,
    "blockBuildWhenUpstreamBuilding": FLAG,
    "jdk": TEXT,
    "authToken": SECRET,
    "triggers": LIST,
    "concurrentBuild": FLAG,
    "customWorkspace": TEXT,
}
_STEPS = {"builders": LIST, "publishers": LIST, "buildWrappers": LIST}


def _folder(views: str, icon: str) -> dict[str, Field]:
    return _ITEM | {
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


def _migrate_project(job: Node) -> None:
    for name in ("triggers", "builders", "publishers", "buildWrappers"):
        if found := job.find(name):
            found.attributes.clear()


def _migrate_pipeline(job: Node) -> None:
    properties, triggers = job.child("properties"), job.find("triggers")
    if triggers and triggers.children:
        job.remove("triggers")
        properties.child(f"{_PROPERTIES}.PipelineTriggersJobProperty").put(triggers)
    if job.value("concurrentBuild") == "false":
        properties.child(f"{_PROPERTIES}.DisableConcurrentBuildsJobProperty")


def _migrate_folder(folder: Node) -> None:
    """Views once stood in the folder itself."""
    if folder.find("folderViews") is None and folder.all("views/*"):
        holder = folder.put(Node("folderViews", attributes={"class": _FOLDER_VIEWS}))
        holder.children += folder.all("views") + folder.all("primaryView")


def _own_views(holder: Node) -> None:
    views = holder.child("views")
    if not views.children:
        views.children.append(
            parse(
                "<hudson.model.AllView><name>All</name>"
                '<properties class="hudson.model.View$PropertyList"/></hudson.model.AllView>'
            )
        )
    for view in views.children:
        view.put(Node("owner", None, {"class": f"{_FOLDERS}.Folder", "reference": "../../../.."}))


def _new_organization(folder: Node) -> None:
    properties = folder.child("properties")
    properties.child(f"{_CHILD}TriggersProperty")
    properties.child(f"{_CHILD}OrphanedItemsProperty")


def _new_matrix(job: Node) -> None:
    """A new matrix project loses the strategy that it was posted with. An update keeps it."""
    job.remove("executionStrategy")


def _keep_for_ever(strategy: Node) -> None:
    for limit in ("daysToKeep", "numToKeep"):
        if strategy.value(limit) == "0":
            strategy.remove(limit)


CLASSES = [
    JavaClass(
        f"{_MULTIBRANCH}.WorkflowMultiBranchProjectFactory", {"scriptPath": text("Jenkinsfile")}
    ),
    JavaClass(
        "hudson.model.FreeStyleProject",
        _PROJECT | _STEPS,
        alias="project",
        role="item",
        migrate=_migrate_project,
    ),
    JavaClass(
        "hudson.matrix.MatrixProject",
        _PROJECT
        | {"axes": LIST, "combinationFilter": TEXT}
        | _STEPS
        | {
            "executionStrategy": one(default="hudson.matrix.DefaultMatrixExecutionStrategyImpl"),
            "childCustomWorkspace": TEXT,
        },
        alias="matrix-project",
        on_create=_new_matrix,
        role="item",
        migrate=_migrate_project,
    ),
    JavaClass(
        "hudson.matrix.DefaultMatrixExecutionStrategyImpl",
        {
            "runSequentially": FLAG,
            "touchStoneCombinationFilter": TEXT,
            "touchStoneResultCondition": one("hudson.model.Result"),
            "sorter": OBJECT,
            "scheduleDelayMillis": INT,
        },
    ),
    JavaClass(
        "hudson.maven.MavenModuleSet",
        _PROJECT
        | {
            "rootModule": FREE,
            "rootPOM": TEXT,
            "goals": TEXT,
            "defaultGoals": TEXT,
            "mavenName": TEXT,
            "mavenOpts": TEXT,
            "aggregatorStyleBuild": FLAG,
            "incrementalBuild": FLAG,
            "localRepository": OBJECT,
            "ignoreUpstremChanges": FLAG,
            "ignoreUnsuccessfulUpstreams": FLAG,
            "archivingDisabled": FLAG,
            "siteArchivingDisabled": FLAG,
            "fingerprintingDisabled": FLAG,
            "resolveDependencies": FLAG,
            "processPlugins": FLAG,
            "mavenValidationLevel": INT,
            "runHeadless": FLAG,
            "disableTriggerDownstreamProjects": FLAG,
            "blockTriggerWhenBuilding": MAYBE_FLAG,
            "settings": OBJECT,
            "globalSettings": OBJECT,
            "reporters": LIST,
            "publishers": LIST,
            "buildWrappers": LIST,
            "prebuilders": LIST,
            "postbuilders": LIST,
            "runPostStepsIfResult": one("hudson.model.Result"),
        },
        alias="maven2-moduleset",
        role="item",
        migrate=_migrate_project,
    ),
    JavaClass(
        "org.jenkinsci.plugins.workflow.job.WorkflowJob",
        _JOB
        | {
            "definition": OBJECT,
            "triggers": MAYBE_LIST,
            "quietPeriod": MAYBE_INT,
            "authToken": SECRET,
            "disabled": FLAG,
        },
        alias="flow-definition",
        role="item",
        on_load=_migrate_pipeline,
    ),
    JavaClass(
        "org.jenkinsci.plugins.workflow.cps.CpsFlowDefinition", {"script": TEXT, "sandbox": FLAG}
    ),
    JavaClass(
        "org.jenkinsci.plugins.workflow.cps.CpsScmFlowDefinition",
        {"scm": OBJECT, "scriptPath": TEXT, "lightweight": FLAG},
    ),
    JavaClass(f"{_PROPERTIES}.DisableConcurrentBuildsJobProperty", {"abortPrevious": FLAG}),
    JavaClass(f"{_PROPERTIES}.PipelineTriggersJobProperty", {"triggers": LIST}),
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
        migrate=_own_views,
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
        | {
            "sources": one(default="jenkins.branch.MultiBranchProject$BranchSourceList"),
            "factory": one(default=f"{_MULTIBRANCH}.WorkflowBranchProjectFactory"),
        },
        role="item",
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
        on_create=_new_organization,
    ),
    JavaClass(f"{_ORGANIZATION}ViewHolder", {"owner": Field("owner", "../..", _ORGANIZATION)}),
    JavaClass(
        f"{_CHILD}TriggersProperty",
        {
            "templates": many(
                default=(
                    f"<{_FOLDERS}.computed.PeriodicFolderTrigger><spec>H H/4 * * *</spec>"
                    f"<interval>86400000</interval></{_FOLDERS}.computed.PeriodicFolderTrigger>"
                )
            )
        },
    ),
    JavaClass(
        f"{_CHILD}OrphanedItemsProperty",
        {"strategy": one(default=f"{_CHILD}OrphanedItemsProperty$Inherit")},
    ),
]
