"""Finds a resource type by its name. A type's module is imported when a manifest first uses it."""

from __future__ import annotations

import re
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache
from importlib import import_module
from pathlib import Path

from jenkins_cm.errors import JenkinsCmError, Location, nearest, suggestion
from jenkins_cm.letter_case import fold
from jenkins_cm.resources.base import Resource, overrides
from jenkins_cm.resources.declared import Declared

ENTRY_POINT_GROUP = "jenkins_cm.types"

# In the order in which the reference and an export list them.
BUILT_IN = {
    "plugin": "resources.plugins.plugin:Plugin",
    "plugin_list": "sources.plugin_list.source:PluginList",
    "restart": "resources.plugins.restart:Restart",
    "user": "resources.security.user:User",
    "security_realm": "resources.security.security_realm:SecurityRealm",
    "authorization_strategy": "resources.security.authorization_strategy:AuthorizationStrategy",
    "num_executors": "resources.system.num_executors:NumExecutors",
    "agent_port": "resources.agents.agent_port:AgentPort",
    "setting": "resources.system.setting:Setting",
    "job": "resources.jobs.job:Job",
    "folder": "resources.jobs.folder:Folder",
    "pipeline": "resources.jobs.pipeline:Pipeline",
    "multibranch": "resources.jobs.multibranch:Multibranch",
    "organization_folder": "resources.jobs.organization_folder:OrganizationFolder",
    "job_builder": "sources.job_builder.source:JobBuilder",
    "job_dsl": "sources.job_dsl.source:JobDsl",
    "build": "resources.jobs.build:Build",
    "credentials": "resources.credentials.credentials:Credentials",
    "node": "resources.agents.node:Node",
    "cloud": "resources.agents.cloud:Cloud",
    "view": "resources.jobs.view:View",
    "casc": "sources.casc.source:Casc",
    "reload": "sources.casc.reload:Reload",
    "groovy": "resources.system.groovy:Groovy",
    "exec": "resources.local.exec:Exec",
    "file": "resources.local.file:File",
    "concat": "resources.local.concat:Concat",
    "fragment": "resources.local.concat:Fragment",
    "fact": "resources.local.fact:Fact",
    "include_vars": "resources.local.fact:IncludeVars",
}

IMPLICIT = ("restart", "reload")
"""The engine adds these by itself, and no manifest names them."""
CASC = "casc"
"""What a JCasC file stands for, when it is given in place of a manifest."""
BY_SUFFIX = {".groovy": "job_dsl", ".txt": "plugin_list"}
"""Likewise for the files that cannot be a manifest."""
PRUNED = ("job",)
"""What `prune: true` covers."""
_HOLDERS = {
    "api_token": "user:{}",
    "update_site": "setting:jenkins",
    "approved_script": "setting:scriptApproval",
}
PARTS = {part: holder.partition(":")[0] for part, holder in _HOLDERS.items()}
"""What can be undeclared though it is no resource, each with the type that declares it."""
_ALSO_CALLED = {
    "authorization_strategy": ("role", "permission"),
    "credentials": ("secret",),
    "exec": ("command", "shell"),
    "job": ("freestyle", "project"),
    "node": ("agent", "slave"),
    "security_realm": ("realm", "ldap"),
    "setting": ("tool", "library"),
}
"""Words from Jenkins that people try in place of a type's name."""


@cache
def _added() -> dict[str, str]:
    from importlib.metadata import entry_points

    found = entry_points(group=ENTRY_POINT_GROUP)
    return {entry.name: entry.value for entry in found if entry.name not in BUILT_IN}


def type_names() -> list[str]:
    """The names that a manifest may use, including those that other packages add."""
    return [name for name in BUILT_IN if name not in IMPLICIT] + sorted(_added())


def type_suggestion(word: str) -> str:
    """As `suggestion`, for a word that names no type."""
    for name, words in _ALSO_CALLED.items():
        if word.lower().removesuffix("s") in words:
            return suggestion(name, [name])
    return suggestion(word, type_names())


@cache
def resource_type(name: str) -> type[Resource]:
    target = f"jenkins_cm.{BUILT_IN[name]}" if name in BUILT_IN else _added()[name]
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


def holder_of(ref: str) -> str:
    """The resource that declares a part or a setting's field. Any other stands for itself."""
    kind, _, name = ref.partition(":")
    holder = _HOLDERS.get(kind, "setting:{}" if kind == "setting" and name else None)
    return holder.format(name.partition("/")[0] or "*") if holder else ref


def unqualified(ref: str) -> tuple[str, str]:
    """A reference apart from what a plan adds in brackets to tell it from others of its name."""
    found = re.fullmatch(r"(.+?)\[(.+)\]", ref, re.DOTALL)
    return (found[1], found[2]) if found else (ref, "")


def folders_of(ref: str) -> list[str]:
    """The folders that a reference names on the way to its resource, the outermost first."""
    family, _, name = unqualified(ref)[0].partition(":")
    is_path = _is_type(family) and resource_type(family).place == "name"
    return name.split("/")[:-1] if is_path else []


def lists_live(name: str) -> bool:
    """Whether a type lists what is live, and not just what another of its family has listed."""
    kind = resource_type(name)
    hooks = [hook for hook in ("list_live", "export") if overrides(kind, hook)]
    return any(hook in vars(kind) or family_of(name) == name for hook in hooks)


def prunable(names: list[str]) -> list[str]:
    """The families and parts that these names stand for. Raises `ValueError` for any other."""
    for name in names:
        if name not in PARTS and not (_is_type(name) and resource_type(name).prunable):
            kinds = {family_of(each) for each in type_names() if resource_type(each).prunable}
            known = sorted({*kinds, *PARTS})
            advice = suggestion(name, known) or f"; the types that can are {nearest(name, known)}"
            raise ValueError(f"'{name}' cannot be pruned{advice}")
        if name not in PARTS and family_of(name) != name:
            raise ValueError(f"'{name}' cannot be pruned separately; write '{family_of(name)}'")
    return names


def _is_type(name: str) -> bool:
    return name in BUILT_IN or name in _added()


def is_local(ref: str) -> bool:
    """Whether it acts on this machine, and not on a controller."""
    family = ref.partition(":")[0]
    return _is_type(family) and not resource_type(family).needs_controller


def name_key(family: str, name: str) -> str:
    """A name or pattern, without letter case wherever Jenkins ignores it for that family."""
    if _is_type(family) and not is_local(family):
        with suppress(ValueError):
            bare = Declared(family, name, {}, Path(), Location(family))
            return resource_type(family).identity(name, bare)
    return name


def matches(ref: str, pattern: str) -> bool:
    """Whether a reference fits a type, or a reference that may hold * and ?."""
    family, _, name = ref.partition(":")
    # Only * and ? are special: a name may hold brackets.
    head, colon, tail = pattern.replace("[", "[[]").partition(":")
    head = family_of(head.lower()) if head.lower() in BUILT_IN else head
    if not colon and fnmatchcase(fold(ref), fold(head)):
        return True  # With no type in the pattern, there is no type's rule to go by.
    if not fnmatchcase(family.lower(), head.lower()):
        return False
    return not colon or fnmatchcase(name_key(family, name), name_key(family, tail))
