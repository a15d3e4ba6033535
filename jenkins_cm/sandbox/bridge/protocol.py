"""One request to the bridge: its calls, their answers, and the digests that stand for secrets."""

from __future__ import annotations

import hmac
import importlib
import json
import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from jenkins_cm.sandbox import bridge
from jenkins_cm.sandbox.model.authorization import Login
from jenkins_cm.sandbox.model.cipher import CIPHERTEXT
from jenkins_cm.sandbox.model.failures import JavaException
from jenkins_cm.sandbox.model.jenkins import Jenkins

FIRST_LINE = "// jenkins-cm bridge 1"
Json = dict[str, Any]


class BridgeError(Exception):
    def __init__(self, kind: str, message: str, **details: object) -> None:
        super().__init__(message)
        self.answer = {"kind": kind, "message": message, **details}


def unknown_class(name: str, known: list[str], message: str | None = None) -> BridgeError:
    message = message or f"the sandbox knows no class or symbol '{name}': is its plugin installed?"
    note = "The sandbox has only the classes of common plugins, so a real Jenkins may have this one"
    return BridgeError("unknown_class", message, name=name, known=known, note=note)


@dataclass(slots=True)
class Context:
    """What one call works with."""

    jenkins: Jenkins
    login: Login
    key: bytes
    preserved: list[str]
    secrets: dict[str, str]
    """The request's patterns for a secret's `name` and for a `ciphertext`."""
    seen: dict[str, bytes] = field(default_factory=dict)
    """The secret behind each digest that this call has made."""
    as_casc: bool = False
    outlining: bool = False
    """The call runs no constructor and no getter, and so knows only what it was given."""

    def hmac(self, data: bytes) -> str:
        return hmac.digest(self.key, data, "sha256").hex()

    def digest(self, plain: bytes) -> str:
        text = f"{{hmac:{self.hmac(plain)}}}"
        self.seen[text] = plain
        return text

    def mask(self, text: str) -> str:
        def masked(sealed: str) -> str:
            plain = self.jenkins.cipher.decrypt(sealed)
            return sealed if plain is None else self.digest(plain)

        return re.sub(self.secrets["ciphertext"], lambda found: masked(found[0]), text)

    def secret_for(self, digest: str) -> bytes:
        self.digest(b"")  # The empty secret needs no source.
        if digest not in self.seen:
            raise BridgeError("bad_value", "a digest stands for a secret that is no longer there")
        return self.seen[digest]


Verb = Callable[[Context, Json], object]
_VERBS: dict[str, Verb] = {}
_WRITING: set[str] = set()


def verb(name: str, *, writes: bool = False) -> Callable[[Verb], Verb]:
    def register(handler: Verb) -> Verb:
        _VERBS[name] = handler
        if writes:
            _WRITING.add(name)
        return handler

    return register


@cache
def _verbs() -> dict[str, Verb]:
    for module in pkgutil.iter_modules(bridge.__path__):
        importlib.import_module(f"{bridge.__name__}.{module.name}")
    return _VERBS


def asks_to_write(payload: str) -> bool:
    _verbs()
    try:
        calls = json.loads(payload)["calls"]
        return any(call["verb"] in _WRITING and not call.get("inspect") for call in calls)
    except (ValueError, KeyError, TypeError):
        return False


def answer(jenkins: Jenkins, login: Login, payload: str) -> str:
    try:
        request = json.loads(payload)
        calls = [dict(call) for call in request["calls"]]
    except (ValueError, KeyError, TypeError):
        return "groovy.json.JsonException: Unable to read the payload\n"
    answers = [_answer_call(jenkins, login, request, call) for call in calls]
    return f"<<<jenkins-cm\n{json.dumps({'answers': answers})}\njenkins-cm>>>\n"


def _is_unchanged(context: Context, condition: Json) -> bool:
    target, values = condition["target"], condition.get("values")
    read: Any = _verbs()["read"](context, {"target": target})
    if read is None or values is None:
        return read is not None and read["digest"] == condition.get("digest")
    got: Any = _verbs()["get"](context, condition | {"fields": list(values), "values": None})
    return not values or got["values"] == values


def perform(context: Context, call: Json) -> object:
    verbs = _verbs()
    if (source := call.get("secrets_from")) and not verbs["read"](context, {"target": source}):
        raise BridgeError("not_found", f"{source} does not exist")
    if call.get("verb") not in verbs:
        raise BridgeError("failed", "unknown verb")
    return verbs[call["verb"]](context, call)


def _answer_call(jenkins: Jenkins, login: Login, request: Json, call: Json) -> Json:
    try:
        key = bytes.fromhex(call.get("key") or request["key"])
        # Earlier releases send none, since their Groovy has its own.
        secrets = request.get("secrets") or {"name": "", "ciphertext": CIPHERTEXT.pattern}
        context = Context(jenkins, login, key, request.get("preserve") or [], secrets)
        context.as_casc = bool(call.get("as_casc"))
        for condition in call.get("if_unchanged") or ():
            if not _is_unchanged(replace(context, seen={}), condition):
                raise BridgeError("stale", f"{condition['target']} has changed since it was read")
        return {"ok": perform(context, call)}
    except BridgeError as error:
        return {"error": error.answer}
    except JavaException as error:
        name = error.java_class.rpartition(".")[2]
        if name == "CannotResolveClassException":
            return {"error": unknown_class(error.message, []).answer}
        return {"error": BridgeError("failed", f"{name}: {error.message}").answer}
    except (AttributeError, KeyError, TypeError, ValueError, re.error) as error:
        # The call lacks a key, or has one of the wrong type. Its values may be secret.
        return {"error": BridgeError("failed", f"malformed call: {type(error).__name__}").answer}
