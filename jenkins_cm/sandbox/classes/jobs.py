"""The types of job."""

from __future__ import annotations

from jenkins_cm.sandbox.model.failures import JavaException
from jenkins_cm.sandbox.xstream.markup import Node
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
    JavaClass,
    one,
)

_PROPERTIES = "org.jenkinsci.plugins.workflow.job.properties"
ITEM = {"actions": MAYBE_LIST, "description": TEXT, "displayName": TEXT}
_JOB = ITEM | {"logRotator": one("hudson.tasks.LogRotator"), "keepDependencies": FLAG}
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


def require(item: Node, *names: str) -> None:
    for name in names:
        if item.find(name) is None:
            raise JavaException("java.lang.NullPointerException", f'"this.{name}" is null')


def _migrate_project(job: Node) -> None:
    for name in ("triggers", "builders", "publishers", "buildWrappers"):
        if found := job.find(name):
            found.attributes.clear()


def _migrate_pipeline(job: Node) -> None:
    properties, triggers = job.child("properties"), job.find("triggers")
    if triggers and triggers.children:
        job.remove("triggers")
        properties.child(f"{_PROPERTIES}.PipelineTriggersJobProperty").put(triggers)
    if concurrent := job.remove("concurrentBuild"):
        switch = properties.child if concurrent.text == "false" else properties.remove
        switch(f"{_PROPERTIES}.DisableConcurrentBuildsJobProperty")


def _new_matrix(job: Node) -> None:
    """A new matrix project loses the strategy that it was posted with. An update keeps it."""
    job.remove("executionStrategy")


CLASSES = [
    JavaClass(
        "hudson.model.FreeStyleProject",
        _PROJECT | _STEPS,
        alias="project",
        symbols="freeStyle",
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
        on_load=lambda job: require(job, "axes", *_STEPS),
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
            "concurrentBuild": MAYBE_FLAG,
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
]
