"""All classes: recorded descriptions, and tables for those that do more than hold values."""

from __future__ import annotations

import importlib
import pkgutil
from dataclasses import replace
from functools import cache
from typing import Any

from jenkins_cm.sandbox import classes
from jenkins_cm.sandbox.xstream.markup import Node
from jenkins_cm.sandbox.xstream.recorded import records
from jenkins_cm.sandbox.xstream.schema import Field, JavaClass, class_name

# The base classes that a call may name, as the roles of the class tables.
ROLES = {
    "hudson.security.SecurityRealm": "realm",
    "hudson.security.AuthorizationStrategy": "authorization",
    "com.cloudbees.plugins.credentials.Credentials": "credentials",
    "com.cloudbees.plugins.credentials.common.IdCredentials": "credentials",
    "com.cloudbees.plugins.credentials.common.StandardCredentials": "credentials",
    "com.cloudbees.plugins.credentials.domains.DomainSpecification": "specification",
    "com.cloudbees.plugins.credentials.impl.CertificateCredentialsImpl$KeyStoreSource": "key_store",
    "com.cloudbees.jenkins.plugins.sshcredentials.impl.BasicSSHUserPrivateKey$PrivateKeySource": (
        "key_source"
    ),
    "hudson.model.Node": "node",
    "hudson.model.UserProperty": "user_property",
    "hudson.model.View": "view",
    "hudson.scm.SCM": "scm",
    "hudson.slaves.Cloud": "cloud",
    "hudson.slaves.ComputerLauncher": "launcher",
    "hudson.slaves.NodeProperty": "node_property",
    "hudson.slaves.RetentionStrategy": "retention",
}


@cache
def known_classes() -> dict[str, JavaClass]:
    """By name and by alias."""
    known = {name: _recorded(name, record) for name, record in records().items()}
    for module in pkgutil.iter_modules(classes.__path__):
        for each in importlib.import_module(f"{classes.__name__}.{module.name}").CLASSES:
            whole = _joined(each, known[each.name]) if each.name in known else each
            known[each.name] = known[each.alias or each.name] = whole
    return known


def class_of(node: Node) -> JavaClass | None:
    return known_classes().get(node.attributes.get("class") or class_name(node.tag))


def class_name_of(node: Node) -> str:
    """The full name, also where the element has an alias or the class is unknown."""
    known = class_of(node)
    return known.name if known else node.attributes.get("class", class_name(node.tag))


def _recorded(name: str, record: dict[str, Any]) -> JavaClass:
    fields = {
        key: Field(**{**field, "choices": tuple(field.get("choices", ()))}, recorded=True)
        for key, field in record.get("fields", {}).items()
    }
    constructor, bases = record.get("constructor", []), tuple(record.get("bases", ()))
    roles = ["descriptor"] if "setting" in record else [ROLES[b] for b in bases if b in ROLES]
    return JavaClass(
        name,
        fields,
        symbols=" ".join(record.get("symbols", ())),
        role=next(iter(roles), None),
        arguments=" ".join([*constructor, "|", *(key for key in fields if key not in constructor)]),
        data_bound=not record.get("only_xml"),
        write_only=" ".join(record.get("unreadable", ())),
        obsolete=tuple(record.get("obsolete", ())),
        aliases=tuple(record.get("aliases", ())),
        bases=bases,
        setting=record.get("setting"),
        recorded=True,
    )


def _joined(table: JavaClass, recorded: JavaClass) -> JavaClass:
    """The table says how it is stored and what it does. The record says how it is built."""
    table = replace(
        table,
        symbols=recorded.symbols,
        aliases=recorded.aliases,
        bases=recorded.bases,
        setting=recorded.setting,
        role=table.role or recorded.role,
        data_bound=recorded.data_bound,
        obsolete=recorded.obsolete,
    )
    if not table.data_bound:
        return table

    def with_bases(fields: dict[str, Field]) -> dict[str, Field]:
        return {
            name: replace(field, base=real.type, unordered=real.unordered)
            for name, field in fields.items()
            for real in [recorded.fields.get(name, field)]
        }

    listed = {*table.fields, *table.transient, *table.stored_as}
    added = {name: field for name, field in recorded.fields.items() if name not in listed}
    return replace(
        table,
        fields=with_bases(table.fields) | added,
        transient=with_bases(table.transient),
        arguments=recorded.arguments,
        write_only=f"{table.write_only} {recorded.write_only}",
    )
