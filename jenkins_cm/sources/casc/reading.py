"""Finds JCasC files, takes them out of Helm values, and merges them into one document."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jenkins_cm.errors import InputError, Location, Problem, ResourceError
from jenkins_cm.local_paths import shown
from jenkins_cm.manifest.deferred import deferred_in
from jenkins_cm.manifest.gaps import open_end
from jenkins_cm.manifest.yaml_reader import (
    Map,
    Seq,
    locate,
    parse_yaml,
    placed,
    placed_list,
    without,
)
from jenkins_cm.resources.turn import Files
from jenkins_cm.scalars import truth
from jenkins_cm.sources.casc.section import FAMILIES
from jenkins_cm.sources.local_files import named_files, within

_ENDINGS = (".yaml", ".yml", ".YAML", ".YML")
_HELM_EXPRESSION = re.compile(r"\{\{.*?\}\}")
_HELM_STATEMENT = re.compile(r"(?m)^\s*\{\{")
HELM_VALUE = "a Helm template"
"""The name of the variable, never set, that stands for what only Helm can work out."""


def read_merged(files: Files, name: str, *, override: bool, unread: set[str]) -> Map:
    """`name` is a file, a folder or a glob, or several with commas between them.

    `unread` gains the families of which the plugin is given more than is in the result.
    """
    problems: list[Problem] = []
    merged = None
    for path in _paths(files, name):
        for document in _documents(files, path, problems, unread):
            merged = document if merged is None else _merged(merged, document, override, problems)
    if problems:
        raise InputError(problems)
    if not merged:
        raise ResourceError("it configures nothing; check the path")
    return merged


def _paths(files: Files, name: str) -> list[Path]:
    found: list[Path] = []
    parts = [name] if os.path.exists(files.path(name)) else name.split(",")
    for part in map(str.strip, parts):
        if "://" in part:
            raise ResourceError("a URL is not fetched; give the path of a copy")
        path = files.path(part)
        if os.path.isdir(path):
            inside = files.matches(within(path, "**/*"))
            own = [each for each in inside if each.name.endswith(_ENDINGS)]
            if not own:
                scripts = any(each.suffix == ".groovy" for each in inside)
                advice = "; name Job DSL in a manifest, as `- job_dsl: PATH`" * scripts
                raise ResourceError(f"{shown(path)} holds no .yaml or .yml file{advice}")
        else:
            own = named_files(files, part)
        found += own
    return list(dict.fromkeys(found))


def _documents(
    files: Files, path: Path, problems: list[Problem], unread: set[str]
) -> Iterator[Map]:
    root = _parsed(files, files.read_text(path), path, problems)
    if root is None:
        files.note_gap(f"{shown(path)} is empty; write `{{}}` in it if that is meant")
        return
    if sign := open_end(root, files.read_bytes(path)):
        files.note_gap(f"{shown(path)} {sign}", *FAMILIES)
    if (values := next(filter(_has_chart, map(root.get, ("controller", "master"))), None)) is None:
        yield root
        return
    chart = values["JCasC"]
    for reason, families in _added_by_chart(values):
        files.note_gap(reason, *families)
        unread.update(families)
    scripts = chart.get("configScripts")
    message = "of these Helm values only configScripts are compared, and not what the chart adds"
    files.remark(Problem(chart.location, message))
    if not isinstance(scripts, Map):
        return
    for name, text in scripts.items():
        where = locate(scripts, (name,), scripts.location)
        if not isinstance(text, str | None):
            problems.append(Problem(where, f"'{name}' must be text; write `{name}: |`"))
        elif _HELM_STATEMENT.search(text or ""):
            files.remark(Problem(where, f"'{name}' is not compared, since Helm renders its lines"))
            files.note_gap(f"only Helm can render '{name}' at {where}")
            unread.update(FAMILIES)
        else:
            text = "\n" * where.line + _HELM_EXPRESSION.sub(f"${{{HELM_VALUE}}}", text or "")
            yield from filter(None, [_parsed(files, text, path, problems)])


def _has_chart(values: Any) -> bool:
    return isinstance(values, Map) and isinstance(values.get("JCasC"), Map)


def _added_by_chart(values: Map) -> Iterator[tuple[str, tuple[str, ...]]]:
    """What Helm gives the controller beside `configScripts`: a gap's reason, and its families."""
    chart = values["JCasC"]
    if truth(str(chart.get("defaultConfig"))) is not False:
        reason = "the Helm chart adds users and a cloud of its own, unless `defaultConfig` is false"
        yield f"{reason} at {chart.location}", ("user", "cloud")
    if chart.get("configUrls"):
        where = locate(chart, ("configUrls",), chart.location)
        yield f"the files of 'configUrls' at {where} are not fetched", FAMILIES
    for key in ("installPlugins", "additionalPlugins"):
        if isinstance(values.get(key), list) and values[key]:
            where = locate(values, (key,), values.location)
            yield f"'{key}' at {where} is not read; list them in a `plugin_list`", ("plugin",)


def _parsed(files: Files, text: str, path: Path, problems: list[Problem]) -> Map | None:
    warnings: list[Problem] = []
    root = parse_yaml(text, path, problems, warnings, last_wins=True)
    for warning in warnings:
        files.remark(warning)
    if root is None:
        return None
    if not isinstance(root, Map):
        message = "a JCasC file is a mapping, with keys such as `jenkins:` and `unclassified:`"
        if isinstance(root, Seq):
            message += "; name Job Builder's YAML in a manifest, as `- job_builder: PATH`"
        raise InputError.at(Location(shown(path), 1), message)
    if isinstance(root.get("resources"), list):
        message = "this is a manifest, not a JCasC file; run jenkins-cm on the file itself"
        raise InputError.at(root.location, message)
    for tagged in deferred_in(root):
        problems.append(Problem(tagged.location, "JCasC has no YAML tags; write ${NAME}"))
    return without(root, [key for key in root if key.startswith("x-")])


def _merged(first: Any, second: Any, override: bool, problems: list[Problem]) -> Any:
    """Lists are joined, and mappings merged. Nothing is changed: an alias may share it."""
    if isinstance(first, Seq):
        items = [
            (item, locate(one, (at,), one.location))
            for one in (first, second)
            for at, item in enumerate(one)
        ]
        return placed_list(items, first.location)
    both = placed(first, first.location)
    both.lines = dict(first.lines)
    spelt = {key.lower(): key for key in first}
    for given, new in second.items():
        key = given if given in first else spelt.get(given.lower(), given)
        where, old = locate(second, (given,), second.location), both.get(key)
        if isinstance(old, Map | Seq) and type(old) is type(new):
            both[key] = _merged(old, new, override, problems)
        elif old is None or (override and isinstance(old, str) and isinstance(new, str)):
            both[key], both.lines[key] = new, where
        elif new not in (None, old):
            scalars = isinstance(old, str) and isinstance(new, str)
            advice = "; keep one, or let the later win with `merge: override`" * scalars
            earlier = locate(both, (key,), both.location)
            problems.append(Problem(where, f"'{key}' has a different value at {earlier}{advice}"))
    return both
