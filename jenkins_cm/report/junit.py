"""A result as JUnit XML: a test for each resource, which passes if the run left it as declared."""

from __future__ import annotations

import re
import time

from lxml import etree

from jenkins_cm.printable import printable
from jenkins_cm.report.result import ResourceResult, Result, Unmanaged
from jenkins_cm.report.text import details

_LONGEST_DETAILS = 20_000
# Jenkins' attachments plugin archives any file that a test's output names in this way.
_OBEYED = re.compile(r"\[(?=\[(?:ATTACHMENT|PROPERTY)\|)")


def as_junit(result: Result) -> str:
    root = etree.Element("testsuites", name="jenkins-cm", time=f"{result.seconds:.3f}")
    everything: list[ResourceResult | Unmanaged] = [*result.resources, *(result.unmanaged or ())]
    names = dict.fromkeys(each.controller for each in everything)
    suites = {name: _suite(root, name, result) for name in names}
    for resource in result.resources:
        _case(suites[resource.controller], resource, result.planned)
    for each in result.unmanaged or ():
        case = _named_case(suites[each.controller], each.controller, "unmanaged", each.ref)
        _note(case, "failure", "", message="it is not declared", type="unmanaged")
    # Always there: Jenkins fails a build whose report has no test in it.
    run = etree.SubElement(
        _suite(root, "jenkins-cm", result), "testcase", classname="jenkins-cm.run", name="run"
    )
    if result.errors:
        _note(run, "error", "\n".join(result.errors), message=result.errors[0], type="failed")
    if result.warnings:
        _note(run, "system-out", "\n".join(result.warnings))
    for element in (root, *root):
        element.set("tests", str(len(element.findall(".//testcase"))))
        for key, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            element.set(key, str(len(element.findall(f".//{tag}"))))
    text = etree.tostring(root, encoding="ascii", pretty_print=True).decode()
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}'.rstrip()


def _suite(root: etree._Element, name: str, result: Result) -> etree._Element:
    moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(result.started or None))
    return etree.SubElement(root, "testsuite", name=_text(name), timestamp=moment)


def _named_case(suite: etree._Element, controller: str, kind: str, ref: str) -> etree._Element:
    # Jenkins' test view takes what stands before the last dot for a package.
    group = f"{controller.replace('.', '_')}.{kind}"
    return etree.SubElement(suite, "testcase", classname=_text(group), name=_text(ref))


def _case(suite: etree._Element, resource: ResourceResult, planned: bool) -> None:
    case = _named_case(suite, resource.controller, resource.ref.partition(":")[0], resource.ref)
    case.set("time", f"{resource.seconds:.3f}")
    body = "\n".join(details(resource, whole=True))
    first = (resource.message or "").partition("\n")[0]
    if resource.status == "failed":
        _note(case, "error", body, message=first, type="failed")
    elif resource.noop or (planned and resource.differs):
        paths = [change.path for change in resource.changes]
        where = f": {', '.join(paths[:5])}{', ...' * (len(paths) > 5)}" if paths else ""
        _note(case, "failure", body, message=f"needs {resource.action}{where}", type="drift")
    elif resource.status == "skipped":
        _note(case, "skipped", "", message=first)
    elif resource.differs:
        _note(case, "system-out", f"done: {resource.action}\n{body}")
    elif body:
        _note(case, "system-out", body)


def _note(case: etree._Element, tag: str, body: str, **attributes: str) -> None:
    if len(body) > _LONGEST_DETAILS:
        body = f"{body[:_LONGEST_DETAILS]}\n... cut short"
    note = etree.SubElement(case, tag, {key: _text(value) for key, value in attributes.items()})
    note.text = "\n".join(map(_text, body.split("\n"))) or None


def _text(line: str) -> str:
    return _OBEYED.sub("[ ", printable(line))
