"""The formats of a result by name, and reports as files. Each is imported only when asked for."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from click import unstyle

from jenkins_cm.atomic import write_atomically
from jenkins_cm.errors import JenkinsCmError, suggestion
from jenkins_cm.report import FORMATS
from jenkins_cm.report.result import Result

_STREAM = re.compile(r"/dev/std(out|err)|/(dev|proc/self)/fd/\d+")


def render(result: Result, format: str = "text", *, verbose: bool = False) -> str:
    """A result as `text`, `json`, `junit`, `markdown`, `html` or `prometheus`.

    `verbose` is `-v`, for text and Markdown.
    """
    if format == "text":
        from jenkins_cm.report.text import as_text

        return unstyle(as_text(result, verbose=verbose))
    if format == "json":
        return _as_json(result.to_json())
    if format == "junit":
        from jenkins_cm.report.junit import as_junit

        return as_junit(result)
    if format == "markdown":
        from jenkins_cm.report.markdown import as_markdown

        return as_markdown(result, verbose=verbose)
    if format == "html":
        from jenkins_cm.report.html import as_html

        return as_html(result)
    if format == "prometheus":
        from jenkins_cm.report.prometheus import as_prometheus

        return as_prometheus(result)
    raise JenkinsCmError(f"no format is named '{format}'{suggestion(format, FORMATS)}")


def _as_json(document: dict[str, Any]) -> str:
    """A line for each key, and for each item of a list. With `indent`, `json` is far slower."""

    def lines(value: Any) -> str:
        if value and isinstance(value, list):
            return "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n ]"
        return json.dumps(value)

    return "{\n" + ",\n".join(f' "{key}": {lines(each)}' for key, each in document.items()) + "\n}"


def write_reports(
    result: Result, reports: Iterable[tuple[str, Path]], *, verbose: bool = False
) -> None:
    """One that cannot be written does not keep the others from it."""
    faults = []
    for format, path in reports:
        try:
            write_output(path, render(result, format, verbose=verbose), result.inputs)
        except JenkinsCmError as error:
            faults.append(str(error))
    if faults:
        raise JenkinsCmError("\n".join(faults))


def write_output(path: Path, text: str, inputs: Iterable[Path]) -> None:
    content = f"{text}\n".encode("utf-8", "backslashreplace")
    real = os.path.realpath(path)
    # Resolving every input of a large manifest would cost more than the report.
    names = {path.name, os.path.basename(real)}
    if any(each.name in names and os.path.realpath(each) == real for each in inputs):
        raise JenkinsCmError(f"{path} is not written, since the manifest reads it; choose another")
    try:
        if _STREAM.fullmatch(str(path)) or (path.exists() and not path.is_file()):
            # A pipe or device must not be replaced, nor the file that a stream is sent to.
            with path.open("ab") as stream:
                stream.write(content)
        else:
            Path(real).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(Path(real), content)
    except OSError as error:
        raise JenkinsCmError(f"{path} cannot be written: {error.strerror}") from None
