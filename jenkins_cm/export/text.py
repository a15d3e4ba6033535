"""Entries as the YAML that a person would have typed."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import yaml
from yaml.emitter import ScalarAnalysis

from jenkins_cm.export.names import Variable
from jenkins_cm.printable import printable, printable_lines
from jenkins_cm.resources.registry import resource_type

ExportedEntry = Mapping[str, Any]

_TEXT = "tag:yaml.org,2002:str"
_LONGEST_INLINE_LIST = 60
_HEADER = """\
# Exported by jenkins-cm. The controller and its login come from JENKINS_URL, JENKINS_USER_ID and
# JENKINS_API_TOKEN, unless you add a `controller` block.
"""
_TEMPLATE_HEADER = """\
# The secrets that jenkins.yaml refers to. None was exported.
# While a variable is unset, the controller keeps the secret that it has. Set those that a new
# controller needs. The lines are commented out because an empty variable is an empty secret.
"""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def write_double_quoted(self, text: str, split: bool = True) -> None:
        # PyYAML would leave in what a reader cannot see, such as a change of direction.
        self.allow_unicode = "".join(filter(_needs_escape, text)).isascii()
        super().write_double_quoted(text, split)
        self.allow_unicode = True

    def analyze_scalar(self, scalar: str) -> ScalarAnalysis:
        # PyYAML would quote a whole script for one tab or trailing space; a block holds both.
        analysis = super().analyze_scalar(scalar)
        analysis.allow_block = analysis.allow_block or _fits_block(scalar)
        return analysis


def _needs_escape(text: str) -> bool:
    """YAML has escapes only inside double quotes."""
    return printable_lines(text) != text


def _fits_block(text: str) -> bool:
    # Blank lines at the end would need `|+`, which takes in the gap before the next entry.
    return bool(re.fullmatch(r"(?s)\S.*\S\n?", text)) and not _needs_escape(text)


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    style = None
    if "\n" in text or _needs_escape(text):
        style = "|" if _fits_block(text) else '"'
    return dumper.represent_scalar(_TEXT, str(text), style)


def _list(dumper: _Dumper, items: Sequence[Any]) -> yaml.Node:
    words = all(isinstance(item, str) and re.fullmatch(r"[\w./-]+", item) for item in items)
    short = words and sum(len(item) + 2 for item in items) <= _LONGEST_INLINE_LIST
    inline = short or bool(dumper.default_flow_style)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=inline)


def _variable(dumper: _Dumper, variable: Variable) -> yaml.Node:
    return dumper.represent_sequence("!env", [variable.name, None], flow_style=True)


_Dumper.add_representer(str, _text)
_Dumper.add_multi_representer(str, _text)
_Dumper.add_multi_representer(dict, _Dumper.represent_dict)
_Dumper.add_multi_representer(list, _list)
_Dumper.add_representer(list, _list)
_Dumper.add_representer(tuple, _list)
_Dumper.add_representer(Variable, _variable)


def reference(entry: ExportedEntry) -> str:
    type_name, name = next(iter(entry.items()))
    return type_name if resource_type(type_name).singleton else f"{type_name}:{name}"


def manifest_text(sections: Mapping[str, Sequence[ExportedEntry]]) -> str:
    """One section for each type, with a gap around each entry of more than two lines."""
    lines = [_HEADER, "resources:" if any(sections.values()) else "resources: []"]
    for type_name, entries in sections.items():
        if entries:
            lines += [""] * (len(lines) > 2) + [f"  # {_title(type_name)}"]
        was_long = False
        for number, entry in enumerate(entries):
            text = _dump(entry)
            is_long = len(text) > 2
            lines += [""] * bool(number and (is_long or was_long)) + text
            was_long = is_long
    return "\n".join(lines) + "\n"


def template_text(uses: Mapping[str, Sequence[Variable]]) -> str:
    """`uses` gives the variables of each resource, by its reference."""
    return _TEMPLATE_HEADER + template_lines(uses)


def template_lines(uses: Mapping[str, Sequence[Variable]]) -> str:
    return "".join(
        "\n".join(["", f"## {printable(ref)}", *(f"# {one.name}=" for one in variables), ""])
        for ref, variables in uses.items()
    )


def as_yaml(data: Any, **style: Any) -> str:
    """`style` is for PyYAML's `dump`."""
    text: str = yaml.dump(
        data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30, **style
    )
    return text.removesuffix("\n")


def _dump(entry: ExportedEntry) -> list[str]:
    return [f"  {line}" if line else line for line in as_yaml([dict(entry)]).split("\n")]


def _title(type_name: str) -> str:
    return resource_type(type_name).heading or type_name.replace("_", " ").capitalize()
