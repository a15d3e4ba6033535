"""A result for people. Colour codes are always written; click drops them off a terminal."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from click import style, unstyle

from jenkins_cm.change import HIDDEN, UNKNOWN, Change, Value
from jenkins_cm.line_matching import unified_diff
from jenkins_cm.printable import printable, printable_lines
from jenkins_cm.report.grouping import Group, grouped
from jenkins_cm.report.result import ResourceResult, Result

# For each `kind_of`: its sign, its colour, and its word after an apply.
_KINDS = {
    "create": ("+", "green", "created"),
    "update": ("~", "yellow", "updated"),
    "rename": ("~", "yellow", "renamed"),
    "delete": ("-", "red", "deleted"),
    "run": (">", "cyan", "ran"),
    "failed": ("!", "red", "failed"),
    "skipped": (".", "", "skipped"),
    "changed": ("=", "", "changed"),
    "unchanged": ("=", "", "unchanged"),
}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_INLINE = 100
CONTEXT_LINES = 2
NO_NEWLINE = " (no closing newline)"
MOST_NAMED = 10
"""Of the resources that have the same diff."""
_MOST_NEW_LINES = 40
_MOST_LINES_CREATED = 12
_MOST_VALUES_CREATED = 6
"""For each part of a new resource, so that many steps do not crowd out its triggers."""
_SEE_ALL = "; -v shows all"


def as_text(result: Result, *, verbose: bool = False) -> str:
    if not verbose and (reason := _only_failure(result)):
        return "\n".join([*_remarks(result), style(printable_lines(f"error: {reason}"), fg="red")])
    several = len({resource.controller for resource in result.resources}) > 1
    lines = [f"Rollback of run {result.undoes}:"] if result.undoes else []
    heading = None
    shown = [each for each in result.resources if verbose or is_notable(each)]
    for group in groups_of(shown, apart=verbose):
        if several and group[0].controller != heading:
            heading = group[0].controller
            lines += [""] * bool(lines) + [style(f"[{printable(heading)}]", bold=True)]
        lines += _group(group, result.planned, verbose)
    for each in result.unmanaged or ():
        where = f" on {each.controller}" * (len(result.controllers) > 1)
        lines.append(
            style(f"? {printable(each.ref)}", bold=True) + printable(f"  unmanaged{where}")
        )
    lines += _remarks(result)
    return "\n".join([*lines, *[""] * bool(lines), summary_line(result)])


def _only_failure(result: Result) -> str | None:
    """Why the controller could not be used, if nothing else came of the run."""
    tried = [each for each in result.resources if each.status != "skipped"]
    alike = {(each.controller, each.message) for each in tried}
    if len(tried) < 2 or len(alike) > 1 or result.undoes or result.unmanaged:
        return None
    plain = all(each.status == "failed" and not (each.location or each.action) for each in tried)
    remarked = any(each.warnings or each.pending for each in result.resources)
    return tried[0].message if plain and not remarked else None


def _remarks(result: Result) -> Iterator[str]:
    yield from (style(f"warning: {printable(text)}", fg="yellow") for text in result.warnings)
    yield from (style(f"error: {printable(text)}", fg="red") for text in result.errors)


def summary_line(result: Result) -> str:
    counts = result.summary
    if not result.failed and not result.differs and not counts["refreshed"]:
        head = "No changes"
    else:
        head = "Plan" if result.planned else "Failed" if result.failed else "Applied"
    words = {"changed": "to change", "refreshed": "to refresh"} if result.planned else {}
    parts = [f"{n:,} {words.get(key, key)}" for key, n in counts.items() if n]
    if drifted := sum(resource.noop for resource in result.resources):
        parts.append(f"{drifted:,} drifted under noop")
    if result.unmanaged:
        parts.append(f"{len(result.unmanaged):,} unmanaged")
    colour = "red" if result.failed else "yellow" if result.differs and result.planned else "green"
    line = style(f"{head}:", fg=colour, bold=True) + f" {', '.join(parts) or 'no resources'}."
    actions = action_counts(result)
    apart = ", ".join(f"{n:,} {words}" for words, n in actions.values())
    return f"{line} {apart}." if any(n for _, n in actions.values()) else line


def action_counts(result: Result) -> dict[str, tuple[str, int]]:
    """For creations, updates and deletions: their words, and how many. A rename is an update."""
    done = Counter(each.action for each in result.resources if each.status == "changed")
    done["update"] += done["rename"]
    return {
        action: (f"to {action}" if result.planned else _KINDS[action][2], done[action])
        for action in ("create", "update", "delete")
    }


def change_lines(
    changes: Sequence[Change], most_new: int | None = _MOST_NEW_LINES
) -> Iterator[str]:
    """`most_new` bounds the lines of a text that only one side has."""
    for change in changes:
        path, old, new = printable(change.path), change.old, change.new
        if is_long(change):
            yield f"{path}:"
            yield from (f"  {line}" for line in _line_diff(old, new, most_new))
        elif old is None:
            yield f"{path}: {style(inline(new), fg='green')}"
        else:
            yield f"{path}: {style(inline(old), fg='red')} -> {style(inline(new), fg='green')}"


def is_long(change: Change) -> bool:
    """Whether it is shown line by line."""
    return any(
        isinstance(v, str) and ("\n" in v or len(v) > _INLINE) for v in (change.old, change.new)
    )


def details(resource: ResourceResult, *, whole: bool = False) -> Iterator[str]:
    """What stands below a resource's name, without colour."""
    return map(unstyle, _body(resource, whole=whole))


def kind_of(resource: ResourceResult) -> str:
    """Its action if it differs and has not failed, and otherwise its status."""
    differs = resource.differs and resource.status != "failed"
    return resource.action if differs and resource.action else resource.status


def outcome(resource: ResourceResult, planned: bool) -> str:
    """What stands after a resource's name."""
    word = kind_of(resource)
    if not (planned or resource.noop):
        word = _KINDS[word][2]
    notes = ["refresh"] if resource.refreshed and not resource.pending else []
    notes += [f"last saved by {printable(resource.saved_by)}"] if resource.saved_by else []
    notes += ["refresh pending"] * resource.pending + ["noop: not corrected"] * resource.noop
    return word + (f" ({', '.join(notes)})" if notes else "")


def is_notable(resource: ResourceResult) -> bool:
    quiet = resource.status == "unchanged" or not resource.selected
    remark = resource.warnings or resource.pending or (resource.message and resource.selected)
    return not quiet or bool(remark)


def groups_of(resources: Iterable[ResourceResult], *, apart: bool = False) -> list[Group]:
    """With `apart`, those that only have the cause of their failure in common are not joined."""
    return grouped(resources, lambda each: _body(each, whole=True), apart=apart)


def _group(group: Group, planned: bool, verbose: bool) -> Iterator[str]:
    first, others = group[0], len(group) - 1
    if first.changes and others:
        named = group if verbose else group[:MOST_NAMED]
        yield from (_head(each, planned) for each in named)
        if rest := len(group) - len(named):
            yield f"  ... and {rest:,} more{_SEE_ALL}"
        yield f"    in each of these {len(group):,}:"
    else:
        yield _head(first, planned, others)
    yield from (f"    {line}" for line in _body(first, whole=verbose, placed=not others))


def _head(resource: ResourceResult, planned: bool, others: int = 0) -> str:
    sign, colour, _ = _KINDS[kind_of(resource)]
    name = printable(resource.ref) + (f" and {others:,} more" if others else "")
    head = style(f"{sign} {name}", fg=colour or None, bold=bool(colour))
    return f"{head}  {outcome(resource, planned)}"


def _body(resource: ResourceResult, *, whole: bool, placed: bool = True) -> Iterator[str]:
    if resource.message:
        place = resource.location if resource.status == "failed" and placed else None
        message = f"{place}: {resource.message}" if place else resource.message
        yield from map(printable, message.split("\n"))
    if whole or resource.action != "create":
        yield from change_lines(resource.changes, None if whole else _MOST_NEW_LINES)
    else:
        yield from _created(resource.changes)
    for warning in resource.warnings:
        yield style(f"warning: {printable(warning)}", fg="yellow")


def _created(changes: Sequence[Change]) -> Iterator[str]:
    parts: Counter[str] = Counter()
    shown = []
    for change in changes:
        parts[part := change.path.partition("/")[0].partition("[")[0]] += 1
        shown += [change] * (parts[part] <= _MOST_VALUES_CREATED)
    yield from change_lines(shown, _MOST_LINES_CREATED)
    if cut := [part for part, count in parts.items() if count > _MOST_VALUES_CREATED]:
        yield f"... and {len(changes) - len(shown):,} more in {printable(', '.join(cut))}{_SEE_ALL}"


def inline(value: Value) -> str:
    if value is None:
        return "(none)"
    return (
        str(value)
        if value in (HIDDEN, UNKNOWN)
        else printable(json.dumps(value, ensure_ascii=False))
    )


def lines_of(value: Value) -> list[str]:
    """With their ends."""
    return [] if value is None else re.findall(r".*\n|.+", str(value))


def _line_diff(old: Value, new: Value, most_new: int | None) -> Iterator[str]:
    before, after = lines_of(old), lines_of(new)
    lines = list(unified_diff(before, after, CONTEXT_LINES))
    if not before or not after:
        rest = len(lines[1:]) - len(kept := lines[1:][:most_new])
        lines = kept + [f" ... and {rest:,} more lines"] * (rest > 0)
    elif sum(line.startswith("@@") for line in lines) == 1 and len(before) <= 5:
        lines = lines[1:]
    ends_differ = bool(before and after) and before[-1].endswith("\n") != after[-1].endswith("\n")
    for line in lines:
        text = printable(line.removesuffix("\n"))
        if line[0] != "@":
            text = f"{text[0]} {text[1:]}"
        if ends_differ and line[0] in "+-" and not line.endswith("\n"):
            text += NO_NEWLINE
        yield style(text, fg=_DIFF_COLOURS.get(line[0]))
