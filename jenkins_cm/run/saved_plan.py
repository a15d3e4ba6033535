"""A plan in a file, and the apply that does just that plan or nothing.

The file is no list of requests to replay: it could not be without holding secrets. It says what
the plan showed and seals the rest, and the apply plans again and must come to the same.
"""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from jenkins_cm import __version__
from jenkins_cm.change import Change, without_preview
from jenkins_cm.decoding import decode
from jenkins_cm.errors import JenkinsCmError, PlanRefused
from jenkins_cm.manifest.files import Disk
from jenkins_cm.report.formats import write_output
from jenkins_cm.report.result import Result
from jenkins_cm.resources.losses import Loss
from jenkins_cm.run.converge import converge
from jenkins_cm.run.load import Manifest, load
from jenkins_cm.run.options import Options
from jenkins_cm.run.recording import record
from jenkins_cm.run.review import Review, Write, digest, unreviewed

KIND = "jenkins-cm plan"
VERSION = 2

_MOVED = {
    "manifest": "the manifest, a file that it names or a --var has changed",
    "values": "a value to be written has changed, such as a secret or an environment variable",
    "controller": "this is another controller, or what would be overwritten there has changed",
}
_MOST_NAMED = 10


class _Selection(BaseModel):
    """The options that decide what a run does."""

    tags: list[str]
    skip_tags: list[str]
    targets: list[str]
    limit: list[str]
    prune: bool
    force: bool
    sandbox: bool


class _Planned(BaseModel):
    ref: str
    controller: str
    action: str | None
    changes: list[dict[str, Any]]

    def compared(self) -> tuple[str | None, Sequence[Change]]:
        """Earlier releases showed no preview of what is new, and the seals cover all of it."""
        changes = [Change(c.get("path", ""), c.get("from"), c.get("to")) for c in self.changes]
        return self.action, without_preview(self.action, changes)


class _Delete(BaseModel):
    ref: str
    controller: str
    """The one that it acts on; empty for a local file."""
    losses: dict[str, list[str]]
    """The keys of all that goes with it, by kind."""


class _Saved(BaseModel):
    kind: str
    version: int
    made: str
    made_by: str
    manifest: list[str] = Field(min_length=1)
    """From the working folder, and from the plan's own."""
    options: _Selection
    variables: list[str]
    """Only the names of those from `--var`, since a value may be secret."""
    summary: dict[str, int]
    resources: list[_Planned]
    deletes: list[_Delete] = []
    """From version 2."""
    salt: str = Field(pattern="^[0-9a-f]{32}$")
    seals: dict[str, str]


def save_plan(path: Path | str, options: Options, out: Path) -> Result:
    """Plan, and unless that fails, keep the plan in `out`."""
    options = replace(options, own_files=[*options.own_files, out])
    manifest, review = load(path, options), Review()
    with options.locked_state() as state:
        result = converge(manifest, options, state, planning=True, review=review.note)
        record(result, state)
    if result.failed:
        older = "; the existing file is from an earlier plan" if out.exists() else ""
        result.errors.append(f"a plan that fails is not saved, so {out} was not written{older}")
        return result
    salt = os.urandom(16).hex()
    facts = _manifest_facts(manifest, options) | _run_facts(review, VERSION)
    saved = _Saved(
        kind=KIND,
        version=VERSION,
        made=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(result.started)),
        made_by=f"jenkins-cm {__version__}",
        manifest=[os.path.relpath(path), os.path.relpath(path, out.absolute().parent)],
        options=_Selection(**{name: getattr(options, name) for name in _Selection.model_fields}),
        variables=sorted(options.vars),
        summary=result.summary,
        resources=_planned(result),
        deletes=_deletes(review, manifest),
        salt=salt,
        seals={name: _seal(each, salt + name) for name, each in facts.items()},
    )
    try:
        write_output(out, json.dumps(saved.model_dump(), indent=1), result.inputs)
    except JenkinsCmError as error:
        result.errors.append(str(error))
    return result


def apply_plan(plan: Path, path: Path | str | None, given: Options) -> Result:
    """Raises `PlanRefused` before any write. Each write is then checked again in its turn."""
    saved = _read(plan)
    options = _options(saved, given, plan)
    manifest, review = load(path or _manifest_of(saved, plan), options), Review()
    _verify(saved, _manifest_facts(manifest, options), plan)
    with options.locked_state() as state:
        again = converge(manifest, options, state, planning=True, review=review.note)
        if again.failed:
            faults = [f"{r.ref}: {r.message}" for r in again.resources if r.status == "failed"]
            raise _refusal(plan, "planning again failed", [*again.errors, *faults])
        if differences := _differences(saved.resources, again):
            raise _refusal(plan, "the controller or a declared value has changed", differences)
        if saved.version > 1 and (more := _unreviewed_losses(saved, review, manifest)):
            raise _refusal(plan, "a delete would remove more than the plan showed", more)
        _verify(saved, _run_facts(review, saved.version), plan)
        result = converge(manifest, options, state, planning=False, review=review.enforce)
        if saved.version == 1 and any(write.losses for write in review.writes.values()):
            result.warnings.append(
                f"{plan} has format 1, which does not record the builds, credentials and the like "
                "that go with a delete, so those were not checked against it"
            )
        record(result, state)
    return result


def _read(plan: Path) -> _Saved:
    text = decode(Disk().read(plan.absolute()), str(plan))
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict) or data.get("kind") != KIND:
        raise PlanRefused(
            f"{plan} is not a saved plan, or is cut short; make one with `plan --out`"
        )
    if isinstance(version := data.get("version"), int) and version > VERSION:
        raise PlanRefused(f"{plan} has format {version}, from a newer jenkins-cm; upgrade this one")
    try:
        return _Saved.model_validate(data)
    except ValidationError as error:
        key = error.errors()[0]["loc"][0]
        raise PlanRefused(f"{plan} is damaged at '{key}'; make a new plan") from None


def _manifest_of(saved: _Saved, plan: Path) -> Path:
    for path in (Path(saved.manifest[0]), plan.parent / saved.manifest[-1]):
        if os.path.isfile(path):
            return path
    raise PlanRefused(f"{plan} was made from {saved.manifest[0]}, which is not here; give FILE")


def _options(saved: _Saved, given: Options, plan: Path) -> Options:
    """The plan's own selection holds. To repeat it is fine, and to change it is not."""
    chosen = saved.options.model_dump()
    for name, planned in chosen.items():
        now = getattr(given, name)
        if now and (now != planned if isinstance(now, bool) else set(now) != set(planned)):
            flag = "--target" if name == "targets" else f"--{name.replace('_', '-')}"
            how = f"with {flag} {','.join(planned)}" if planned else f"without {flag}"
            raise _refusal(plan, f"it was made {how}")
    if missing := [name for name in saved.variables if name not in given.vars]:
        raise PlanRefused(
            f"{plan} was made with --var for {', '.join(missing)}; pass the same again, since a "
            "plan keeps no variable's value"
        )
    return replace(given, **chosen, own_files=[*given.own_files, plan])


def _planned(result: Result) -> list[_Planned]:
    return [
        _Planned.model_validate(json.loads(json.dumps(resource.to_json())))
        for resource in result.resources
        if resource.status == "changed" and not resource.noop
    ]


def _losses(review: Review, manifest: Manifest) -> dict[tuple[str, str], list[Loss]]:
    scrub = manifest.catalog.redactor.scrub
    return {
        key: [Loss(loss.kind, scrub(loss.key), scrub(loss.shown)) for loss in write.losses]
        for key, write in sorted(review.writes.items())
        if write.losses
    }


def _deletes(review: Review, manifest: Manifest) -> list[_Delete]:
    found = []
    for (controller, ref), losses in _losses(review, manifest).items():
        found.append(_Delete(ref=ref, controller=controller, losses={}))
        for loss in losses:
            found[-1].losses.setdefault(loss.kind, []).append(loss.key)
    return found


def _unreviewed_losses(saved: _Saved, review: Review, manifest: Manifest) -> list[str]:
    shown = {
        (each.controller, each.ref): [
            Loss(kind, key) for kind, keys in each.losses.items() for key in keys
        ]
        for each in saved.deletes
    }
    return [
        f"{key[1]} {more}"
        for key, losses in _losses(review, manifest).items()
        if (more := unreviewed(losses, shown.get(key, ())))
    ]


def _differences(reviewed: list[_Planned], again: Result) -> list[str]:
    now = _planned(again)
    skipped = {(r.controller, r.ref): r for r in again.resources if r.status == "skipped"}
    before, after = ({(r.controller, r.ref): r for r in each} for each in (reviewed, now))
    several = len({controller for controller, _ in before | after}) > 1
    found = []
    for key, resource in (before | after).items():
        name = resource.ref + (f" on {resource.controller}" if several else "")
        if key not in before:
            found.append(f"{name} now needs {resource.action}, which the plan does not have")
        elif key in skipped and (why := skipped[key].message or "; ".join(skipped[key].warnings)):
            found.append(f"{name} is now skipped: {why}")
        elif key not in after:
            found.append(f"{name} no longer needs its {resource.action}")
        elif before[key].compared() != after[key].compared():
            found.append(f"{name} now differs in another way")
    return found


def _manifest_facts(manifest: Manifest, options: Options) -> dict[str, Any]:
    root = manifest.catalog.document.path.parent
    files = sorted(
        (str(path.relative_to(root)) if path.is_relative_to(root) else path.name, content.hex())
        for path, content in manifest.catalog.disk.seen.items()
        if content
    )
    return {"manifest": [files, sorted(options.vars.items())]}


def _run_facts(review: Review, version: int) -> dict[str, Any]:
    writes = sorted(review.writes.items())
    if version == 1:
        writes = [(key, _as_in_version_1(key[1], write)) for key, write in writes]
    return {
        "values": [[key, _sealed_values(key[1], write)] for key, write in writes],
        "controller": [
            [key, write.action, write.address, sorted(write.changes), write.unshown, write.stored]
            for key, write in writes
        ],
    }


def _sealed_values(ref: str, write: Write) -> list[tuple[str, str]]:
    """Older plans lack the `ignore` that a source gives its views. Its effect is in the changes."""
    unsealed = "ignore" if write.generated and ref.startswith("view:") else None
    return sorted(each for each in write.declared.items() if each[0] != unsealed)


def _as_in_version_1(ref: str, write: Write) -> Write:
    """That format sealed no snapshot but a job's. It sealed a delete's message, which named the
    first five items in a folder.
    """
    write = write if ref.startswith("job:") else replace(write, unshown="")
    if write.action != "delete":
        return write
    items = [loss.shown for loss in write.losses if loss.kind == "items"]
    more = f" and {len(items) - 5} more" if len(items) > 5 else ""
    message = f"with it go {', '.join(items[:5])}{more}" if items else write.message or ""
    # A source's absent entries had no XML.
    declared = {k: v for k, v in write.declared.items() if k != "config" or not write.generated}
    return replace(write, declared=declared, stored=message if write.known else "")


def _seal(facts: Any, salt: str) -> str:
    """Secrets go into this, so it is a password hash. The costs are part of the file's version."""
    data = digest(facts).encode()
    return hashlib.scrypt(data, salt=salt.encode(), n=2**15, r=8, p=3, maxmem=2**26, dklen=16).hex()


def _verify(saved: _Saved, facts: dict[str, Any], plan: Path) -> None:
    for name, each in facts.items():
        if _seal(each, saved.salt + name) != saved.seals.get(name):
            raise _refusal(plan, _MOVED[name])


def _refusal(plan: Path, reason: str, details: list[str] | None = None) -> PlanRefused:
    lines = (details or [])[:_MOST_NAMED]
    lines += [f"... and {len(details or []) - len(lines):,} more"] * (lines != (details or []))
    head = f"{plan} is refused: {reason}. Nothing was written; make a new plan."
    return PlanRefused("\n  ".join([head, *lines]))
