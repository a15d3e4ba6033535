"""Live settings as entries, less whatever a new controller would have anyway."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from jenkins_cm.controller import Bridge, Call, Controller
from jenkins_cm.resources.providers.describable.changes import blank
from jenkins_cm.resources.providers.describable.overlaid import Described, Home
from jenkins_cm.resources.providers.describable.overlay import label
from jenkins_cm.resources.providers.describable.spelling import same, shortest
from jenkins_cm.resources.system import core
from jenkins_cm.resources.system.known import defaults_of, not_settings
from jenkins_cm.resources.system.live_state import configuration
from jenkins_cm.resources.turn import Export
from jenkins_cm.resources.values.places import Named, Path
from jenkins_cm.resources.values.shorthand import split_labels


def live_settings(source: Export) -> Iterator[tuple[str, tuple[str, Described]]]:
    """Each with its class and its values."""
    source.jenkins.require_administer("exporting settings")
    bridge = source.jenkins.bridge
    listed = bridge.call("list", kind="settings")
    symbols = [one["symbol"] for one in listed]
    saved = {core.JENKINS: True}
    for one in sorted(listed, key=lambda one: (one["name"] != core.LOCATION, one["name"])):
        unique = one["symbol"] and symbols.count(one["symbol"]) == 1
        saved[one["symbol"] if unique else one["name"]] = one["saved"]
    names = [name for name in saved if source.wanted(name, itself=True)]
    answers = bridge.batch([Call("get", target=core.target(name)) for name in names])
    for name, answer in zip(names, answers, strict=True):
        if answer.error:
            source.warn(f"setting:{name} is left out: {answer.error.get('message')}")
            continue
        # What was never saved holds its defaults. Tools are the exception: some are kept elsewhere.
        values = configuration(answer.ok["class"], answer.ok["values"])
        if not saved[name]:
            values = {field: values[field] for field in values.keys() & {"installations"}}
        yield name, (answer.ok["class"], values)


def entry(source: Export, name: str, live: tuple[str, Described]) -> dict[str, Any] | None:
    values = dict(_fields(source, name, *live))
    for field in ("approvedScriptHashes", "approvedClasspathEntries"):
        if live[1].get(field):
            source.warn(f"setting:{name}: '{field}' is left out, as it grows while jobs are saved")
    return (
        Named({"setting": name, "values": values}, partial(_words, name, values))
        if values
        else None
    )


def fields_of(source: Export, name: str, target: str) -> Described:
    """Those of one setting that an export would give."""
    answer = source.jenkins.bridge.ask(Call("get", target=target))
    values = configuration(answer["class"], answer["values"])
    return dict(_fields(source, name, answer["class"], values))


def _words(name: str, value: Any, path: Path) -> list[str]:
    """For a secret's variable. An item of a list goes by its own name, where it has one."""
    words = ["global" if name == core.JENKINS else name.rpartition(".")[2].partition("$")[0]]
    for key in path[1:]:
        value = value[key]
        if (name, key) != (core.JENKINS, core.ENVIRONMENT):
            words.append(key if isinstance(key, str) else label(value) or str(key + 1))
    return words


def unusual_fields(
    jenkins: Controller, name: str, class_name: str, values: Described
) -> Iterator[tuple[str, Any, Any]]:
    """Each field that a new controller would not have so: its name, its value and its default."""
    root_url = jenkins.require_administer("exporting settings").url or jenkins.connection.base_url
    defaults, skipped = defaults_of(class_name, root_url), not_settings(class_name)
    for field, live in values.items():
        live, own = core.as_read(class_name, field, live), name == core.JENKINS
        if field in skipped or (own and field in core.OWN_TYPE):
            continue
        if _is_default(jenkins.bridge, live, defaults.get(field)) or not (
            live or defaults.get(field, True)
        ):
            continue
        if not (own and field == "nodeMonitors" and core.are_usual_monitors(live)):
            yield field, live, defaults.get(field)


def _fields(
    source: Export, name: str, class_name: str, values: Described
) -> Iterator[tuple[str, Any]]:
    bridge, own = source.jenkins.bridge, name == core.JENKINS
    for field, live, default in unusual_fields(source.jenkins, name, class_name, values):
        if own and field == core.CLOUDS:
            if not source.includes("cloud"):
                source.warn("the clouds are left out: they are of the type `cloud`")
            continue
        if own and field == "labelString" and not source.as_casc:
            yield "labels", split_labels(live)
            continue
        if own and field == core.NODE_PROPERTIES and not source.as_casc:
            if variables := core.environment_of(live):
                yield core.ENVIRONMENT, variables
            if not (live := core.other_properties(live)):
                continue
        if blank(live, bridge.digest("")):
            yield field, [] if isinstance(default, list) else ""
        elif spelt := shortest(
            bridge, Home(core.target(name), as_casc=source.as_casc), {field: live}
        ):
            yield field, spelt[field]
        else:
            source.warn(f"setting:{name}: '{field}' is left out, as it cannot be declared exactly")


def _is_default(bridge: Bridge, live: Any, default: Any) -> bool:
    """An object may have a switch that is off, and that the table's version does not have."""
    if isinstance(live, dict) and isinstance(default, dict):
        live = {name: one for name, one in live.items() if one is not False or name in default}
    return same(bridge, live, default)
