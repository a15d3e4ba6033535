"""Keeps secrets out of a result: by where they went, and then by what they are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from jenkins_cm.change import Change
from jenkins_cm.manifest.checking import attribute_names
from jenkins_cm.manifest.steps import Step
from jenkins_cm.redaction import LONGEST_DERIVED, Kind, Redactor
from jenkins_cm.report.result import Result
from jenkins_cm.resources.fields import Mark, marked
from jenkins_cm.run.step_turn import StepTurn
from jenkins_cm.scalars import leaves
from jenkins_cm.secrets import is_secret, name_at, replaced


def hide_secret_changes(changes: Sequence[Change], step: Step, turn: StepTurn) -> Sequence[Change]:
    """Hide each change that a secret went into, or that is one by its name."""
    plain = marked(step.kind, Mark.PLAIN)
    changes = [each.hidden() if _named_secret(each, plain) else each for each in changes]
    if not turn.is_secret() or not changes:
        return changes
    attributes, loose = attribute_names(step.kind), marked(step.kind, Mark.SENSITIVE)
    whole = turn.secret_attributes - loose
    anywhere = turn.read_secret or bool(whole - marked(step.kind, Mark.SECRET))

    def hidden(change: Change) -> bool:
        root = change.path.partition("/")[0].partition(".")[0].partition("[")[0]
        if root in attributes - loose and step.declared.values.get(root) is not None:
            return root in whole
        # In free-form data the redactor finds each secret part, unless it is too long for it.
        return anywhere or len(str(change.new)) > LONGEST_DERIVED

    return [change.hidden() if hidden(change) else change for change in changes]


def _named_secret(change: Change, plain: frozenset[str]) -> bool:
    path = change.path.split("/")
    name = "" if path[0] in plain else name_at(path)
    return is_secret(name, change.old) or is_secret(name, change.new)


def redact(result: Result, redactor: Redactor) -> None:
    """Scrub every secret that the run came to know, whichever resource brought it."""

    # The jobs of one template have most of their paths and values in common.
    finds = cache(redactor.finds)
    spans_in_path = cache(lambda path: redactor.spans(path, Kind.SECRET))

    def safe(change: Change) -> Change:
        texts = (str(leaf) for leaf in leaves([change.old, change.new]) if type(leaf) in (str, int))
        # The other side may hold the secret that this one replaces, so both are hidden.
        change = change.hidden() if any(map(finds, texts)) else change
        # A path is made of names, and a password that is a plain word is often one of those too.
        if found := spans_in_path(change.path):
            return replace(change, path=replaced(change.path, found))
        return change

    result.errors = [redactor.scrub(text) for text in result.errors]
    result.warnings = [redactor.scrub(text) for text in result.warnings]
    for found in result.advisories.values():
        found[:] = (replace(each, url=each.url and redactor.scrub(each.url)) for each in found)
    for number, each in enumerate(listed := result.unmanaged or []):
        listed[number] = replace(
            each, ref=replaced(each.ref, redactor.spans(each.ref, Kind.SECRET))
        )
    for resource in result.resources:
        resource.message = resource.message and redactor.scrub(resource.message)
        resource.warnings = list(map(redactor.scrub, resource.warnings))
        resource.changes = list(map(safe, resource.changes))
