"""Finding a class by name or symbol, and the arguments that it is built from."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from jenkins_cm.sandbox.bridge.protocol import BridgeError, Context, unknown_class
from jenkins_cm.sandbox.xstream.schema import Field, JavaClass, known_classes

# The base classes that a call may name, as the roles of the class tables.
_BASES = {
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
_TYPE_NAMES = {
    "text": "String",
    "flag": "boolean",
    "number": "int",
    "secret": "Secret",
    "bytes": "SecretBytes",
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
        inner = simple_name(self.field.type or "Object")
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
        for name, _, tag in (word.partition(":") for word in words.split()):
            found.append(Parameter(name, tag or name, fields[tag or name], required))
    return found


def available(context: Context, wanted: str | None) -> list[JavaClass]:
    """The classes of running plugins that fill a role, or are the class named."""
    provider = context.jenkins.plugins.provider
    return [
        known
        for name, known in known_classes().items()
        if name == known.name and wanted in (None, known.role, name) and provider(name) is not None
    ]


def role_of(context: Context, base: str | None) -> str | None:
    if base is None:
        return None
    if context.jenkins.plugins.provider(base) is None:
        raise unknown_class(base, [])
    return _BASES.get(base) or find_class(context, base, None).name


def find_class(
    context: Context, name: str, wanted: str | None, complaint: str | None = None
) -> JavaClass:
    fitting = available(context, wanted)
    exact = (each for each in fitting if name in (each.name, *each.symbols.split()))
    # `ldap` stands for LDAPSecurityRealm: the simple name, with or without that of the base class.
    base = next((simple_name(each) for each, role in _BASES.items() if role == wanted), "")
    simple = (
        each
        for each in fitting
        if name.lower()
        in (simple_name(each.name).lower(), simple_name(each.name).replace(base, "", 1).lower())
    )
    if found := next(exact, None) or next(simple, None):
        return found
    known = [each.symbol or each.name for each in fitting] if wanted else []
    raise unknown_class(name, known, complaint)


def refuse_unknown(names: Iterable[str], known: Collection[str], owner: JavaClass) -> None:
    for name in names:
        if name not in known:
            message = f"{owner.name.rpartition('.')[2]} has no field '{name}'"
            raise BridgeError("unknown_field", message, name=name, known=list(known))
