"""Finds a resource type by its name. A type's module is imported when a manifest first uses it."""

from __future__ import annotations

from functools import cache
from importlib import import_module

from jenkins_cm.errors import JenkinsCmError
from jenkins_cm.resources.base import Resource

ENTRY_POINT_GROUP = "jenkins_cm.types"

# In the order in which the reference and an export list them.
BUILT_IN = {
    "plugin": "plugin:Plugin",
    "restart": "restart:Restart",
    "user": "user:User",
    "security_realm": "security_realm:SecurityRealm",
    "authorization_strategy": "authorization_strategy:AuthorizationStrategy",
    "num_executors": "num_executors:NumExecutors",
    "agent_port": "agent_port:AgentPort",
    "setting": "setting:Setting",
    "job": "job:Job",
    "folder": "folder:Folder",
    "pipeline": "pipeline:Pipeline",
    "multibranch": "multibranch:Multibranch",
    "job_builder": "job_builder:JobBuilder",
    "build": "build:Build",
    "credentials": "credentials:Credentials",
    "node": "node:Node",
    "view": "view:View",
    "groovy": "groovy:Groovy",
    "exec": "exec:Exec",
    "file": "file:File",
    "concat": "concat:Concat",
    "fragment": "concat:Fragment",
    "fact": "fact:Fact",
    "include_vars": "fact:IncludeVars",
}


@cache
def _added() -> dict[str, str]:
    from importlib.metadata import entry_points

    found = entry_points(group=ENTRY_POINT_GROUP)
    return {entry.name: entry.value for entry in found if entry.name not in BUILT_IN}


def type_names() -> list[str]:
    """The names that a manifest may use, including those that other packages add."""
    return [name for name in BUILT_IN if name != "restart"] + sorted(_added())


@cache
def resource_type(name: str) -> type[Resource]:
    target = f"jenkins_cm.resources.{BUILT_IN[name]}" if name in BUILT_IN else _added()[name]
    module, _, attribute = target.partition(":")
    try:
        found = getattr(import_module(module), attribute)
    except Exception as error:
        raise JenkinsCmError(f"the type '{name}' cannot be loaded from {target}: {error}") from None
    if not (isinstance(found, type) and issubclass(found, Resource)):
        raise JenkinsCmError(f"the type '{name}' is {target}, which is not a Resource class")
    return found


@cache
def family_of(name: str) -> str:
    return resource_type(name).family or name
