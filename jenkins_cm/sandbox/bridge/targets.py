"""The objects that a call can name."""

from __future__ import annotations

from jenkins_cm.sandbox.bridge.binding import available
from jenkins_cm.sandbox.bridge.protocol import BridgeError, Context, unknown_class
from jenkins_cm.sandbox.classes.credentials import SYSTEM_STORE
from jenkins_cm.sandbox.model.credentials import Store
from jenkins_cm.sandbox.model.views import Views
from jenkins_cm.sandbox.xstream.markup import Node
from jenkins_cm.sandbox.xstream.schema import JavaClass


def setting_name(known: JavaClass) -> str:
    return (known.setting or known.name).partition(".")[2]


def extension(context: Context, name: str) -> JavaClass:
    settings = available(context, "descriptor")
    for known in settings + available(context, "extension"):
        names = (known.name, known.name.removesuffix("$DescriptorImpl"), *known.symbols.split())
        section = (known.setting or "").partition(".")[0]
        others = (f"{section}.{one}" for one in (setting_name(known), *known.symbols.split()))
        if name in names or name.lower() in map(str.lower, (setting_name(known), *others)):
            return known
    raise unknown_class(name, [setting_name(each) for each in settings])


def store_of(context: Context, folder: str) -> Store | None:
    if not folder:
        extension(context, SYSTEM_STORE)
    owner = context.jenkins.items.get(folder)
    if not (owner and owner.is_group and "credentials" in context.jenkins.plugins.active):
        return None
    return Store(context.jenkins, owner)


def look_up(context: Context, target: str) -> Node | None:
    jenkins = context.jenkins
    kind, _, name = target.partition(":")
    match kind:
        case "jenkins":
            return jenkins.config
        case "realm":
            return jenkins.config.child("securityRealm")
        case "authorization":
            return jenkins.config.child("authorizationStrategy")
        case "item":
            item = jenkins.items.get(name)
            return item.config() if item and item.parent else None
        case "node":
            return jenkins.nodes.get(name)
        case "extension":
            return jenkins.setting(extension(context, name).tag)
        case "store":
            store = store_of(context, name)
            return store.holder if store else None
        case "view":
            folder, _, leaf = name.rpartition("/")
            owner = jenkins.items.get(folder)
            return Views(jenkins, owner).get(leaf) if owner and owner.is_group else None
    raise BridgeError("failed", f"unknown kind of target '{kind}'")
