"""The verbs for users, the realm and the authorization strategy."""

from __future__ import annotations

import copy
from contextlib import suppress

from jenkins_cm.sandbox.bridge.building import as_field, build
from jenkins_cm.sandbox.bridge.describing import describe, named
from jenkins_cm.sandbox.bridge.protocol import BridgeError, Context, Json, verb
from jenkins_cm.sandbox.bridge.saving import durably
from jenkins_cm.sandbox.model.authorization import ANONYMOUS, Login, is_allowed
from jenkins_cm.sandbox.model.failures import JavaException
from jenkins_cm.sandbox.model.jenkins import Jenkins
from jenkins_cm.sandbox.model.permissions import ADMINISTER
from jenkins_cm.sandbox.model.realms import has_realm, log_in, realm_class
from jenkins_cm.sandbox.model.users import MAIL, User
from jenkins_cm.sandbox.xstream.markup import Node, parse, write
from jenkins_cm.sandbox.xstream.schema import tag_of

_RESERVED = ("", "anonymous", "system", "unknown")
_TOKENS = "jenkins.security.ApiTokenProperty"
_LDAP = "hudson.security.LDAPSecurityRealm"
_SWITCHES = {"realm": "securityRealm", "authorization": "authorizationStrategy"}


def _property(context: Context, user: User, java_class: str) -> Json | None:
    if context.jenkins.plugins.provider(java_class) is None:
        return None
    if xml := user.properties.get(java_class):
        return describe(context, parse(xml))
    # Every user is given an empty mail property, and no other that a call can ask for.
    return describe(context, Node(tag_of(MAIL))) if java_class == MAIL else None


@verb("user")
def read_user(context: Context, call: Json) -> Json | None:
    if (user := context.jenkins.users.get(call["id"])) is None:
        return None
    checked = User(user.id, "", password_hash=call.get("hash") or user.password_hash)
    hashed = None if call.get("saved") else user.password_hash
    return {
        "id": user.id,
        "full_name": user.full_name,
        "description": user.description,
        "password_digest": hashed and context.digest(hashed.encode()),
        "token_names": sorted(token["name"] for token in user.tokens),
        "properties": {
            name: _property(context, user, name)
            for name in (
                *call.get("properties", ()),
                *(user.properties if call.get("described") else ()),
            )
        },
        "passwords": [checked.has_password(each) for each in call.get("passwords") or []],
        "tokens": [
            sorted(token["name"] for token in user.tokens_with(each))
            for each in call.get("tokens") or []
        ],
        # The sandbox has no pages on which a user could make either.
        **({"credential_ids": [], "view_names": []} if call.get("personal") else {}),
        **(_saved(user) if call.get("saved") else {}),
    }


def _saved(user: User) -> Json:
    tokens = [
        Node(
            "jenkins.security.apitoken.ApiTokenStore_-HashedToken",
            children=[
                Node("uuid", each["uuid"]),
                Node("name", each["name"]),
                Node("value", children=[Node("version", "11"), Node("hash", each["hash"])]),
            ],
        )
        for each in user.tokens
    ]
    store = Node("tokenStore", children=[Node("tokenList", children=tokens)])
    saved = {MAIL: write(Node(tag_of(MAIL))), _TOKENS: write(Node(_TOKENS, children=[store]))}
    return {"password_hash": user.password_hash, "saved": saved | user.properties}


def _put_back(user: User, saved: dict[str, str]) -> None:
    user.properties |= {name: xml for name, xml in saved.items() if name != _TOKENS}
    if _TOKENS in saved:
        places = {"uuid": "uuid", "name": "name", "hash": "value/hash"}
        user.tokens = [
            {key: token.value(place) or "" for key, place in places.items()}
            for token in parse(saved[_TOKENS]).all("tokenStore/tokenList/*")
        ]


def _set_secrets(user: User, call: Json) -> None:
    complaint = "Jenkins does not accept that kind of password hash"
    try:
        if call.get("password_hash"):
            user.set_password_hash(call["password_hash"])
        elif call.get("password"):
            complaint = "a password may have 72 bytes at most"
            user.set_password(call["password"])
        complaint = "an API token is 11 and 32 hex digits"
        for name, value in (call.get("tokens") or {}).items():
            kept = [each for each in user.tokens_with(value or "") if each["name"] == name][:1]
            user.tokens = [each for each in user.tokens if each["name"] != name] + kept
            if value is not None and not kept:
                user.add_token(name, value)
    except JavaException:
        raise BridgeError("bad_value", complaint) from None


@verb("set_user", writes=True)
def set_user(context: Context, call: Json) -> None:
    id, full_name = call["id"], call.get("full_name")
    if id.strip().lower() in _RESERVED:
        raise BridgeError("bad_value", f"Jenkins reserves the id '{id}'")
    if full_name and full_name.strip().lower() in _RESERVED:
        raise BridgeError("bad_value", "Jenkins reserves that full name")
    user = copy.deepcopy(context.jenkins.users.get(id)) or User(id, id)
    _put_back(user, call.get("saved") or {})
    _set_secrets(user, call)
    for value in call.get("properties") or []:
        built = build(context, value, "user_property", "properties")
        user.properties[named(built)["class"]] = write(built)
    if full_name is not None:
        user.full_name = full_name or user.id
    if call.get("description") is not None:
        user.description = call["description"]
    with durably(context.jenkins.users.reload):
        write(Node("user", f"{user.id}{user.full_name}{user.description}"))
        context.jenkins.users.save(user)


@verb("delete_user", writes=True)
def delete_user(context: Context, call: Json) -> None:
    if user := context.jenkins.users.get(call["id"]):
        with durably(context.jenkins.users.reload):
            context.jenkins.users.delete(user)


def _next_login(jenkins: Jenkins, given: Json | None) -> Login:
    login = ANONYMOUS
    if given and has_realm(jenkins):
        found = None
        with suppress(JavaException):
            found = log_in(jenkins, given["username"], given["secret"])
        if found is None:
            raise BridgeError(
                "locked_out", f"'{given['username']}' could not log in", reason="login"
            )
        login = found
    if not is_allowed(jenkins, login, ADMINISTER, jenkins.items.root):
        raise BridgeError(
            "locked_out", f"'{login.name}' would lack {ADMINISTER}", reason="permission"
        )
    return login


@verb("secure", writes=True)
def secure(context: Context, call: Json) -> Json:
    home, realm = context.jenkins.home, call.get("realm")
    kept = {file: home.read(file) for file in call.get("files") or ()}
    try:
        for file in kept if isinstance(realm, dict) and "$xml" in realm else ():
            home.delete(file)
        return _try_switch(context, call)
    except Exception:
        for file, content in kept.items():
            home.write(file, content)
        raise


def _try_switch(context: Context, call: Json) -> Json:
    jenkins, old = context.jenkins, context.jenkins.config
    new = old.copy()
    for role, tag in _SWITCHES.items():
        if call.get(role):
            new.put(as_field(build(context, call[role], role), tag))
    try:
        jenkins.settings.assume("hudson", new)
        login = _next_login(jenkins, call.get("login"))
    finally:
        jenkins.settings.assume("hudson", old)
    with durably(lambda: jenkins.settings.assume("hudson", old)):
        jenkins.settings.put("hudson", new)
    # Of the realms that let a token in unseen, only this one tells why it could not look.
    away = login.by_token and call.get("realm") and realm_class(jenkins) == _LDAP
    return {"user": login.name, "unreachable": "the sandbox has no directory" if away else None}
