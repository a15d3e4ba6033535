"""A result for people. Colour codes are always written; click drops them off a terminal."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from click import style, unstyle

from jenkins_cm.change import HIDDEN, UNKNOWN, Change, Value
from jenkins_cm.line_matching import unified_diff
from jenkins_cm.printable import printable as printable
from jenkins_cm.report.result import ResourceResult, Result

_ACTIONS = {
    "create": ("+", "green", "created"),
    "update": ("~", "yellow", "updated"),
    "rename": ("~", "yellow", "renamed"),
    "delete": ("-", "red", "deleted"),
    "run": (">", "cyan", "ran"),
}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_INLINE = 100
_MOST_ALIKE = 3
_MOST_NEW_LINES = 40


def as_text(result: Result, *, verbose: bool = False) -> str:
    several = len({resource.controller for resource in result.resources}) > 1
    alike = Counter(map(shared_cause, result.resources))
    lines = [f"Rollback of run {result.undoes}:"] if result.undoes else []
    heading = None
    for resource in result.resources:
        quiet = resource.status == "unchanged" or not resource.selected
        notable = resource.warnings or resource.pending or (resource.message and resource.selected)
        cause = shared_cause(resource)
        if (quiet and not notable and not verbose) or (cause and not alike[cause]):
            continue
        if several and resource.controller != heading:
            heading = resource.controller
            lines += [""] * bool(lines) + [style(f"[{printable(heading)}]", bold=True)]
        # A failure with no place in the manifest is the controller's, and is said once.
        most = 1 if resource.status == "failed" and not resource.location else _MOST_ALIKE
        others = alike.pop(cause) - 1 if cause and alike[cause] > most and not verbose else 0
        lines += _resource(resource, result.planned, others)
    for each in result.unmanaged or ():
        where = f" on {each.controller}" * (len(result.controllers) > 1)
        lines.append(
            style(f"? {printable(each.ref)}", bold=True) + printable(f"  unmanaged{where}")
        )
    lines += [style(f"warning: {printable(text)}", fg="yellow") for text in result.warnings]
    lines += [style(f"error: {printable(text)}", fg="red") for text in result.errors]
    return "\n".join([*lines, *[""] * bool(lines), summary_line(result)])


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
    return style(f"{head}:", fg=colour, bold=True) + f" {', '.join(parts) or 'no resources'}."


def change_lines(changes: Sequence[Change]) -> Iterator[str]:
    for change in changes:
        path, old, new = printable(change.path), change.old, change.new
        if any(isinstance(v, str) and ("\n" in v or len(v) > _INLINE) for v in (old, new)):
            yield f"{path}:"
            yield from (f"  {line}" for line in _line_diff(old, new))
        elif old is None:
            yield f"{path}: {style(_inline(new), fg='green')}"
        else:
            yield f"{path}: {style(_inline(old), fg='red')} -> {style(_inline(new), fg='green')}"


def details(resource: ResourceResult) -> Iterator[str]:
    """What stands below a resource's name, without colour."""
    lines = list(_resource(resource, planned=False, others=0))[1:]
    return (unstyle(line).removeprefix("    ") for line in lines)


def shared_cause(resource: ResourceResult) -> tuple[str, ...] | None:
    """Many resources that fail or are skipped for one reason are shown as one."""
    if resource.status in ("failed", "skipped") and resource.selected and not resource.changes:
        plain = not resource.pending and not resource.warnings
        return (resource.controller, resource.status, resource.message or "") if plain else None
    return None


def _resource(resource: ResourceResult, planned: bool, others: int) -> Iterator[str]:
    sign, colour, word = "=", "", str(resource.status)
    if resource.status == "failed":
        sign, colour = "!", "red"
    elif resource.action and resource.differs:
        sign, colour, done = _ACTIONS[resource.action]
        word = resource.action if planned or resource.noop else done
    elif resource.status == "skipped":
        sign = "."
    notes = ["refresh"] if resource.refreshed and not resource.pending else []
    notes += [f"last saved by {printable(resource.saved_by)}"] if resource.saved_by else []
    notes += ["refresh pending"] * resource.pending + ["noop: not corrected"] * resource.noop
    name = printable(resource.ref) + (f" and {others:,} more" if others else "")
    head = style(f"{sign} {name}", fg=colour or None, bold=bool(colour))
    yield f"{head}  {word}" + (f" ({', '.join(notes)})" if notes else "")
    if resource.message:
        place = resource.location if resource.status == "failed" and not others else None
        message = f"{place}: {resource.message}" if place else resource.message
        yield from (f"    {printable(line)}" for line in message.split("\n"))
    yield from (f"    {line}" for line in change_lines(resource.changes))
    for warning in resource.warnings:
        yield style(f"    warning: {printable(warning)}", fg="yellow")


def _inline(value: Value) -> str:
    if value is None:
        return "(none)"
    return (
        str(value)
        if value in (HIDDEN, UNKNOWN)
        else printable(json.dumps(value, ensure_ascii=False))
    )


def _line_diff(old: Value, new: Value) -> Iterator[str]:
    before, after = ([] if v is None else re.findall(r".*\n|.+", str(v)) for v in (old, new))
    lines = list(unified_diff(before, after, 2))
    if not before or not after:
        rest = len(lines) - 1 - _MOST_NEW_LINES
        lines = lines[1 : 1 + _MOST_NEW_LINES] + [f" ... and {rest:,} more lines"] * (rest > 0)
    elif sum(line.startswith("@@") for line in lines) == 1 and len(before) <= 5:
        lines = lines[1:]
    ends_differ = bool(before and after) and before[-1].endswith("\n") != after[-1].endswith("\n")
    for line in lines:
        text = printable(line.removesuffix("\n"))
        if line[0] != "@":
            text = f"{text[0]} {text[1:]}"
        if ends_differ and line[0] in "+-" and not line.endswith("\n"):
            text += " (no closing newline)"
        yield style(text, fg=_DIFF_COLOURS.get(line[0]))
