"""Credentials and their domains. Secrets go in, and never come out."""

from __future__ import annotations

import uuid

from jenkins_cm.sandbox.classes.credentials import DOMAIN, FOLDER_STORE, SYSTEM_STORE
from jenkins_cm.sandbox.model.credentials import GLOBAL, Domain, Store
from jenkins_cm.sandbox.web.messages import Refusal, Response, xml
from jenkins_cm.sandbox.web.remote_api import Bean
from jenkins_cm.sandbox.web.routing import Call, item_path, route, step
from jenkins_cm.sandbox.xstream.markup import Node, write
from jenkins_cm.sandbox.xstream.schema import class_name
from jenkins_cm.sandbox.xstream.table import class_of

_STORE = "{parent}/credentials/store/{store}"
_DOMAIN = _STORE + "/domain/{domain}"
_CREDENTIAL = _DOMAIN + "/credential/{id}"
_ACTION = "com.cloudbees.plugins.credentials.CredentialsStoreAction"
_STORE_ACTIONS = {
    "system": f"{SYSTEM_STORE}$UserFacingAction",
    "folder": f"{class_name(FOLDER_STORE)}$CredentialsStoreActionImpl",
}


def _store(call: Call, permission: str) -> Store:
    if (
        "credentials" not in call.jenkins.plugins.active
        or not call.item.is_group
        or call.names["store"] != ("folder" if call.item.parent else "system")
        or not call.may("Credentials/View")
    ):
        raise Refusal(404)
    call.require(f"Credentials/{permission}")
    call.item.list_actions()
    return Store(call.jenkins, call.item)


def _domain(call: Call, permission: str) -> tuple[Store, Domain]:
    store = _store(call, permission)
    if (domain := store.domain(call.names["domain"])) is None:
        raise Refusal(404)
    return store, domain


def _credential(call: Call, permission: str) -> tuple[Store, Domain, Node]:
    store, domain = _domain(call, permission)
    if (credential := domain.get(call.names["id"])) is None:
        raise Refusal(404)
    return store, domain, credential


def _page(node: Node) -> Response:
    """The plugin writes Latin-1, so any other character comes as a question mark."""
    return xml(write(node), "latin-1")


def _saved(store: Store) -> Response:
    store.save()
    return Response()


def _store_path(call: Call) -> str:
    return f"{item_path(call.item)}/credentials/store/{call.names['store']}"


def _deleted(call: Call, store: Store) -> Response:
    store.save()
    return call.redirect(call.request.path.rstrip("/").rpartition("/")[0] + "/../..")


def _credential_bean(credential: Node, java_class: str | None = None) -> Bean:
    known = class_of(credential)
    return Bean(
        java_class,
        {
            "description": credential.value("description") or "",
            "id": credential.value("id"),
            "typeName": known and known.title,
        },
        brief=(),
    )


def _domain_bean(domain: Domain) -> Bean:
    return Bean(
        f"{_ACTION}$DomainWrapper",
        {
            "credentials": [_credential_bean(each) for each in domain.credentials],
            "description": domain.entry.value(f"{DOMAIN}/description"),
            "global": domain.name == GLOBAL,
            "urlName": domain.name,
        },
        brief=(),
    )


@route("GET", f"{_STORE}/api/json")
def store_summary(call: Call) -> Bean:
    domains = {each.name: _domain_bean(each) for each in _store(call, "View").domains()}
    return Bean(_STORE_ACTIONS[call.names["store"]], {"domains": domains})


@route("POST", f"{_STORE}/createDomain")
def create_domain(call: Call) -> Response:
    store = _store(call, "ManageDomains")
    definition = call.jenkins.load(call.posted(), "domain")
    if store.domain(definition.value("name") or GLOBAL):
        return Response(409)
    store.add(definition)
    return _saved(store)


@route("GET", f"{_DOMAIN}/api/json")
def domain_summary(call: Call) -> Bean:
    return _domain_bean(_domain(call, "View")[1])


@route("GET", f"{_DOMAIN}/config.xml")
def read_domain(call: Call) -> Response:
    _, domain = _domain(call, "ManageDomains")
    return _page(call.jenkins.load(domain.entry.child(DOMAIN)))


@route("POST", f"{_DOMAIN}/config.xml")
def update_domain(call: Call) -> Response:
    store, domain = _domain(call, "ManageDomains")
    if domain.name == GLOBAL:
        return Response(400)
    domain.define(call.jenkins.load(call.posted(), "domain"))
    return _saved(store)


@route("POST", f"{_DOMAIN}/doDelete")
def delete_domain(call: Call) -> Response:
    store, domain = _domain(call, "ManageDomains")
    if domain.name == GLOBAL:
        return Response(400)
    store.remove(domain)
    return _deleted(call, store)


@route("POST", f"{_DOMAIN}/createCredentials")
def create(call: Call) -> Response:
    store, domain = _domain(call, "Create")
    credential = call.jenkins.load(call.posted(), "credentials")
    if not credential.value("id"):
        credential.put(Node("id", str(uuid.uuid4())))
    if domain.get(credential.value("id")):
        return Response(409)
    domain.credentials.append(credential)
    return _saved(store)


@route("GET", f"{_CREDENTIAL}/api/json")
def summary(call: Call) -> Bean:
    return _credential_bean(_credential(call, "View")[2], f"{_ACTION}$CredentialsWrapper")


@route("GET", f"{_CREDENTIAL}/config.xml")
def read(call: Call) -> Response:
    credential = call.jenkins.load(_credential(call, "View")[2])
    for node in credential.walk():
        if node.text and call.jenkins.cipher.decrypt(node.text) is not None:
            node.children = [Node("secret-redacted")]
    return _page(credential)


@route("POST", f"{_CREDENTIAL}/config.xml")
def update(call: Call) -> Response:
    store, domain, old = _credential(call, "Update")
    domain.replace(old, call.jenkins.load(call.posted(), "credentials"))
    return _saved(store)


@route("POST", f"{_CREDENTIAL}/doMove")
def move(call: Call) -> Response:
    """Within one store, which is all that is asked of the sandbox."""
    store, domain, credential = _credential(call, "Delete")
    call.require("Credentials/Create")
    place, _, name = call.request.parameters.get("destination", "").rpartition("/")
    here = f"{call.item.full_name}/{call.names['store']}"
    if place.lstrip("/") != here.lstrip("/") or (target := store.domain(name)) is None:
        return Response(400)
    if target.get(call.names["id"]) is None:
        domain.credentials.remove(credential)
        target.credentials.append(credential)
    store.save()
    return call.redirect(
        f"{_store_path(call)}/domain/{step(name)}/credential/{step(call.names['id'])}"
    )


@route("POST", f"{_CREDENTIAL}/doDelete")
def delete(call: Call) -> Response:
    store, domain, credential = _credential(call, "Delete")
    domain.credentials.remove(credential)
    return _deleted(call, store)
