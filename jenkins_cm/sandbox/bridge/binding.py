"""Finding a class by name or symbol, and the arguments that it is built from."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from jenkins_cm.sandbox.bridge.protocol import BridgeError, Context, unknown_class
from jenkins_cm.sandbox.xstream.schema import Field, JavaClass
from jenkins_cm.sandbox.xstream.table import ROLES, known_classes

_TYPE_NAMES = {
    "text": "String",
    "flag": "boolean",
    "number": "int",
    "secret": "Secret",
    "bytes": "SecretBytes",
    "data": "Map",
}


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    tag: str
    """The element that holds it."""
    field: Field
    required: bool

    @property
    def type_name(self) -> str:
        inner = simple_name(self.field.base or self.field.type or "Object")
        listed = f"List<{inner}>" if self.field.kind == "list" else inner
        return _TYPE_NAMES.get(self.field.kind, listed)


def simple_name(java_class: str) -> str:
    return java_class.replace("$", ".").rpartition(".")[2]


def parameters(known: JavaClass, signature: str | None = None) -> list[Parameter]:
    """Of the data-bound constructor and setters, or of another constructor's signature."""
    if signature is None:
        signature = " ".join(known.fields) if known.arguments is None else known.arguments
        if not known.data_bound:
            return []
    fields = known.fields | known.transient
    constructor, _, setters = signature.partition("|")
    found = []
    for words, required in ((constructor, True), (setters, False)):
        for name in words.split():
            tag = known.stored_as.get(name, name)
            found.append(Parameter(name, tag, fields[tag], required))
    return found


def available(context: Context, wanted: str | None) -> list[JavaClass]:
    """The classes of running plugins that fill a role, or are the class named."""
    provider = context.jenkins.plugins.provider
    return [
        known
        for name, known in known_classes().items()
        if name == known.name and fits(known, wanted) and provider(name) is not None
    ]


def fits(known: JavaClass, wanted: str | None) -> bool:
    roles = (None, known.role, known.name, *known.bases)
    return wanted in roles or ROLES.get(wanted or "", wanted) in roles


def role_of(context: Context, base: str | None) -> str | None:
    if base is None:
        return None
    if context.jenkins.plugins.provider(base) is None:
        raise unknown_class(base, [])
    if base in ROLES or any(base in known.bases for known in known_classes().values()):
        return ROLES.get(base, base)
    return find_class(context, base, None).name


def find_class(
    context: Context, name: str, wanted: str | None, complaint: str | None = None
) -> JavaClass:
    fitting = available(context, wanted)
    exact = (each for each in fitting if name in (each.name, *each.symbols.split()))
    # `ldap` stands for LDAPSecurityRealm: the simple name, with or without that of the base class.
    base = next((simple_name(each) for each, role in ROLES.items() if role == wanted), "")
    base = base or simple_name(wanted or "")
    simple = (
        each
        for each in fitting
        for ending in ("", base, f"{base}Impl")
        if name.lower() == simple_name(each.name).replace(ending, "", 1).lower()
        or name.lower() in each.symbols.lower().split()
    )
    if found := next(exact, None) or next(simple, None):
        return found
    known = (
        [each.symbol or next(iter(each.aliases), each.name) for each in fitting] if wanted else []
    )
    raise unknown_class(name, known, complaint)


def refuse_unknown(names: Iterable[str], known: Collection[str], owner: JavaClass) -> None:
    for name in names:
        if name not in known:
            message = f"{owner.name.rpartition('.')[2]} has no field '{name}'"
            raise BridgeError("unknown_field", message, name=name, known=list(known))
