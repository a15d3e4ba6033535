"""The fields that someone has set and no entry gives, with update sites and approved scripts."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from jenkins_cm.controller import Call
from jenkins_cm.errors import IncompleteDeclaration
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.providers.describable.changes import blank
from jenkins_cm.resources.providers.xml.declaration import parse_stored
from jenkins_cm.resources.system import core
from jenkins_cm.resources.system.exporting import live_settings, unusual_fields
from jenkins_cm.resources.turn import Turn
from jenkins_cm.resources.undeclared import Survey, Undeclared

Make = Callable[..., Resource]
"""Makes a setting from its `name` and `values`."""

_APPROVAL = "org.jenkinsci.plugins.scriptsecurity.scripts.ScriptApproval"
_HASHES, _SIGNATURES = "approvedScriptHashes", "approvedSignatures"
_LISTED_APART = (core.CLOUDS, core.UPDATE_CENTER, _HASHES, _SIGNATURES)
_STAYS = "a setting cannot be removed, only declared with another value"


def undeclared_parts(turn: Turn, survey: Survey, make: Make) -> Iterator[Undeclared]:
    if survey.seeks("update_site") and not declares(turn, core.JENKINS, core.UPDATE_CENTER):
        sites = _live(turn, core.JENKINS, core.UPDATE_CENTER)["sites"]
        for name in (site["id"] for site in sites if site["id"] != "default"):
            removal = partial(_without_site, turn, make, name)
            yield Undeclared("update_site", name, removal, len(sites))
    running = turn.jenkins.require_administer("listing settings").running
    if survey.seeks("approved_script") and "script-security" in running:
        yield from _approved(turn, make)
    for name, (class_name, values) in live_settings(survey) if survey.seeks("setting") else ():
        for field, live, default in unusual_fields(turn.jenkins, name, class_name, values):
            unset = blank(live, turn.jenkins.bridge.digest("")) and not default
            if not (unset or field in _LISTED_APART or declares(turn, class_name, field)):
                yield Undeclared("setting", f"{name}/{field}", _STAYS)


def declares(turn: Turn, class_name: str, field: str) -> bool:
    """Whether an entry gives this field, under any of the setting's names."""
    if gap := turn.gap("setting"):
        raise IncompleteDeclaration(gap)
    class_name = core.JENKINS_CLASS if class_name == core.JENKINS else class_name
    given = turn.shared(declares, partial(_declared_fields, turn)).get(class_name, set())
    return given is None or field.lower() in given


def _declared_fields(turn: Turn) -> dict[str, set[str] | None]:
    """By class, in lower case. None where the names are not known before the setting's turn."""
    entries, found = turn.declared("setting"), dict[str, set[str] | None]()
    targets = [core.target(each.name, each.text("section")) for each in entries]
    answers = turn.jenkins.bridge.batch([Call("read", target=one) for one in targets])
    for entry, answer in zip(entries, answers, strict=True):
        if answer.ok and (fields := found.setdefault(answer.ok["class"], set())) is not None:
            if isinstance(values := entry.values.get("values"), dict):
                fields.update(str(core.FIELD_OF.get(name, name)).lower() for name in values)
            else:
                found[answer.ok["class"]] = None
    return found


def _live(turn: Turn, setting: str, field: str) -> Any:
    answer = turn.jenkins.bridge.call("get", target=core.target(setting), fields=[field])
    return answer["values"][field]


def _without_site(turn: Turn, make: Make, name: str) -> Resource:
    sites = _live(turn, core.JENKINS, core.UPDATE_CENTER)["sites"]
    kept = [{"id": one["id"], "url": one["url"]} for one in sites if one["id"] != name]
    return make(name=core.JENKINS, values={core.UPDATE_CENTER: {"sites": kept}})


def _approved(turn: Turn, make: Make) -> Iterator[Undeclared]:
    live = turn.jenkins.bridge.call("get", target=core.target(_APPROVAL))["values"]
    approved = [(field, one) for field in (_SIGNATURES, _HASHES) for one in live.get(field) or ()]
    own = _hashes_of_declared_scripts(turn) if live.get(_HASHES) else set()
    for field, one in approved:
        if one not in own and not declares(turn, _APPROVAL, field):
            name = one.rpartition(":")[2][:16] if field == _HASHES else one
            removal = partial(_without_approval, turn, make, field, one)
            yield Undeclared("approved_script", name, removal, len(approved))


def _without_approval(turn: Turn, make: Make, field: str, approved: str) -> Resource:
    kept = [one for one in _live(turn, _APPROVAL, field) if one != approved]
    return make(name=_APPROVAL, values={field: kept})


def _hashes_of_declared_scripts(turn: Turn) -> set[str]:
    """Jenkins approves by itself a script, or an agent's command, that an administrator posts."""
    if gap := turn.gap("job", "node"):
        raise IncompleteDeclaration(gap)
    bridge, found = turn.jenkins.bridge, set()
    items = bridge.items([each.name for each in turn.declared("job")])
    nodes = bridge.batch([Call("read", target=f"node:{one.name}") for one in turn.declared("node")])
    texts = [*(item.xml for _, item in items if item), *(one.ok["xml"] for one in nodes if one.ok)]
    for root in (parse_stored(text or "", "a declared job") for text in texts):
        for element in root.iter("script", "scriptText", "agentCommand"):
            language = "system-command" if element.tag == "agentCommand" else "groovy"
            for script in {element.text or "", (element.text or "").strip()}:
                data = f"{language}:{script}".encode()
                found.add(f"SHA512:{hashlib.sha512(data).hexdigest()}")
                found.add(hashlib.sha1(data, usedforsecurity=False).hexdigest())
    return found
