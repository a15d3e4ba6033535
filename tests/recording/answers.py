"""The real bridge's answers to the calls that contract tests make, for the sandbox to match."""

import hashlib
import json
import re
from contextlib import contextmanager
from functools import cache
from unittest.mock import patch

from jenkins_cm.controller import Bridge
from jenkins_cm.controller.bridge.groovy import source
from jenkins_cm.graph import applier
from tests.support import FIXTURES

FILE = FIXTURES / "bridge" / "answers.json"
MODULES = re.compile(r"/test_(bridge_\w+|setting|every_setting|user|security_realm)\.py")
# These repeat the same calls, depend on when a save fails, or read what the sandbox only sketches.
LEFT_OUT = re.compile(
    "hundred|planted|cannot_be_saved|far_past|waits_for_approval|version: 3|be_undone"
)
# What these answer is particular to one controller, so only its form counts.
BY_FORM = re.compile(r'"verb": "(hello|plugins)"|"kind": "(settings|permissions)"')


def is_recorded(test):
    return bool(MODULES.search(test) and not LEFT_OUT.search(test))


def groovy_hash():
    return hashlib.sha256(source().encode()).hexdigest()


@cache
def recording():
    """`tests` has, for each test, its calls and their answers as places in `texts`."""
    return json.loads(FILE.read_bytes())


def recorded(test):
    texts = recording()["texts"]
    pairs = recording()["tests"].get(test, ())
    return [(texts[call], texts[answer]) for call, answer in pairs]


def save(version, tests):
    places = {}
    numbered = {
        test: [[places.setdefault(json.dumps(one), len(places)) for one in pair] for pair in pairs]
        for test, pairs in sorted(tests.items())
    }
    head = {"version": 1, "jenkins": version, "groovy": groovy_hash()}
    listed = ",\n".join(f"{json.dumps(test)}: {pairs}" for test, pairs in numbered.items())
    texts = ",\n".join(places)
    FILE.write_text(
        f'{json.dumps(head)[:-1]}, "tests": {{\n{listed}\n}}, "texts": [\n{texts}\n]}}\n'
    )


@contextmanager
def listening():
    """Gives a list that fills with each distinct call and its answer.

    Resources take turns meanwhile: what a shared store answers depends on which write came first.
    """
    pairs, send = [], Bridge._send

    def noted(bridge, calls):
        answers = send(bridge, calls)
        for pair in map(_comparable, calls, answers):
            if pair not in pairs:
                pairs.append(pair)
        return answers

    with patch.object(Bridge, "_send", noted), patch.object(applier, "DEFAULT_PARALLEL", 1):
        yield pairs


def answers_by_call(pairs):
    found = {}
    for call, answer in pairs:
        # A real controller keeps the scripts that earlier tests approved.
        text = re.sub(r'("approvedScriptHashes": )\[[^]]*\]', r"\1[]", json.dumps(answer))
        # A real one for tests has had its usage statistics switched off.
        text = text.replace('"noUsageStatistics": true', '"noUsageStatistics": null')
        text = re.sub(r'("unreachable": )"[^"]*"', r"\1true", text)  # The rest is wording.
        found.setdefault(json.dumps(call), []).append(json.loads(text))
    return found


def _comparable(call, answer):
    """Less keys, versions and wording. Digests are numbered, so that equal ones stay equal."""
    asked = {key: value for key, value in json.loads(call.json).items() if key != "login"}
    given = {"error": answer.error["kind"]} if answer.error else answer.ok
    if BY_FORM.search(json.dumps(asked)):
        given = _form(given)
    elif call.verb == "saved" and not answer.error:  # A real one saves other files on the way.
        given = _form(list(given.values()))
    elif call.verb == "get" and not answer.error:  # The names of types are only for people.
        given = given | {"fields": sorted(given["fields"])}
    elif call.verb == "describe" and not answer.error:
        given = given | {"parameters": [one | {"type": None} for one in given["parameters"]]}
    text, numbers = json.dumps([asked, given], sort_keys=True), {}
    text = re.sub("[0-9a-f]{64}", lambda m: f"#{numbers.setdefault(m[0], len(numbers))}", text)
    text = re.sub(r"\{[A-Za-z0-9+/=]{30,}\}", "{sealed}", text)
    text = re.sub(r"<([\w.-]+)></\1>", r"<\1/>", text)
    text = re.sub(r'[^"]+/update-center.json', "DEFAULT_SITE", text)
    text = re.sub(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "UUID", text)
    return tuple(json.loads(re.sub(r'( plugin=\\"[\w-]+)@[^\\]+', r"\1", text)))


def _form(answer):
    if isinstance(answer, list):
        return [_form(item) for item in answer[:1]]
    return sorted(answer) if isinstance(answer, dict) else None
