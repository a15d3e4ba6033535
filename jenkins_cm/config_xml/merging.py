"""The declared config, with the parts added that belong to the live one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import deepcopy

from jenkins_cm.config_xml.align import pair_freely
from jenkins_cm.config_xml.document import Element
from jenkins_cm.config_xml.editing import remove
from jenkins_cm.config_xml.grafting import Grafting
from jenkins_cm.config_xml.ignoring import Part, select
from jenkins_cm.config_xml.kinds import add_lists, same_kind
from jenkins_cm.config_xml.migration import complete, migrate, migrated, reach
from jenkins_cm.config_xml.normal import is_noise, normal
from jenkins_cm.config_xml.table import java_name, rules_at, table
from jenkins_cm.errors import ResourceError
from jenkins_cm.secrets import is_placeholder

_PARAMETERS = "hudson.model.ParametersDefinitionProperty"
_TRIGGERS = "org.jenkinsci.plugins.workflow.job.properties.PipelineTriggersJobProperty"
_SCRIPTED = "actions/org.jenkinsci.plugins.workflow.multibranch.JobPropertyTrackerAction"
_DECLARATIVE = (
    "actions/org.jenkinsci.plugins.pipeline.modeldefinition.actions"
    ".DeclarativeJobPropertyTrackerAction"
)
_SOURCES = "sources/data/jenkins.branch.BranchSource/source"


def merge(
    declared: Element,
    live: Element,
    *,
    ignore: Sequence[str] = (),
    keep: bool = True,
    bridged: bool = False,
) -> Element:
    """What to POST so that the live config becomes the declared one and nothing else is lost.

    The parts that `ignore` selects keep their live values. With `keep`, so do:

    - the actions that builds have added, and the properties, parameters and triggers that a
      pipeline's Jenkinsfile has added, unless the same one is declared;
    - a folder's credentials, its views and its managed files, unless some are declared (an empty
      store, or the lone "All" view, declares none);
    - the properties that a plugin gives to every job, while they set nothing;
    - the id of each branch source, even against a declared id.

    `<disabled>` is a setting like any other: left out, it means enabled. To leave it to the web
    UI, ignore `disabled`. Old formats come out as Jenkins would migrate them.

    Where a digest or a redaction would be posted in place of a secret, this raises
    `ResourceError`. With `bridged` it does not, since the bridge puts the secrets back.
    """
    merged, _ = reconcile(declared, live, ignore, keep)
    own = {element.text for element in declared.iter()}
    for element in () if bridged else merged.iter():
        if element.text not in own and is_placeholder(element.text or ""):
            raise ResourceError(
                f"the live <{element.tag}> must be kept, but its secret could not be read; use a "
                "login that may configure this item"
            )
    return add_lists(merged)


def loadable(declared: Element) -> Element:
    """What to POST for a new item: a copy with what it needs to load as it is written."""
    return add_lists(complete(deepcopy(declared)))


def reconcile(
    declared: Element, live: Element, ignore: Sequence[str], keep: bool
) -> tuple[Element, Element]:
    """Migrated copies of both trees, the first merged. What still differs is drift."""
    (target, ours), (live, theirs) = _prepared(declared, ignore), _prepared(live, ignore)
    if not same_kind(target, live):
        return target, live
    if keep:
        _keep_source_ids(target, live)
        _keep_undeclared(target, live)
        _keep_idle_properties(target, live)
        _keep_jenkinsfile_parts(target, live)
    if ignore:
        ours += select(target, ignore)
        if ours or theirs:
            Grafting(target, live, ours + theirs).leave_to_live(dict.fromkeys(ours), theirs)
    return target, live


def contested(declared: Element, live: Element) -> list[str]:
    """The paths of the declared properties that the job's `properties` step replaces whole."""
    scripted = _tracked(live, _SCRIPTED)
    properties = migrated(declared).iterfind("properties/*") if scripted else ()
    return [f"properties/{one.tag}" for one in properties if _identity(one) in scripted]


def without_jenkinsfile_parts(live: Element) -> Element:
    """A copy without the properties, parameters and triggers that its runs have set."""
    copy = migrated(live)
    remove(element for _, element in _jenkinsfile_parts(copy))
    return copy


def _prepared(root: Element, ignore: Sequence[str]) -> tuple[Element, list[Part]]:
    """A path may name a part as it is written or as Jenkins migrates it."""
    copy = deepcopy(root)
    before = select(copy, ignore)
    migrate(copy)
    parts = [part for part in before if part[0] is copy or copy in part[0].iterancestors()]
    return copy, parts + select(copy, ignore)


def _put(target: Element, path: str, element: Element) -> None:
    *way, tag = path.split("/")
    parent = reach(target, way)
    existing = parent.find(tag)
    if existing is None:
        parent.append(deepcopy(element))
    else:
        parent.replace(existing, deepcopy(element))


def _keep_undeclared(target: Element, live: Element) -> None:
    for path in table().kinds.get(live.tag, {}).get("keeps", ("actions",)):
        theirs, ours = live.find(path), target.find(path)
        if theirs is not None and (len(theirs) or theirs.text) and (ours is None or is_noise(ours)):
            _put(target, path, theirs)


def _keep_idle_properties(target: Element, live: Element) -> None:
    for element in live.iterfind("properties/*"):
        path = f"properties/{element.tag}"
        if rules_at(element).idle and target.find(path) is None and not normal(element).children:
            _put(target, path, element)


def _keep_source_ids(target: Element, live: Element) -> None:
    """A branch belongs to its source by id: under a new id it is orphaned, with its builds."""
    theirs = {source.findtext("id"): source for source in live.iterfind(_SOURCES)}
    ours = [
        source
        for source in target.iterfind(_SOURCES)
        if not source.findtext("id") or theirs.pop(source.findtext("id"), None) is None
    ]
    if not ours:
        return
    candidates = [normal(source) for key, source in theirs.items() if key]
    for left, right in pair_freely([normal(source) for source in ours], candidates):
        if left is not None and right is not None:
            reach(left.element, ["id"]).text = right.element.findtext("id")


def _keep_jenkinsfile_parts(target: Element, live: Element) -> None:
    if live.find(_SCRIPTED) is None and live.find(_DECLARATIVE) is None:
        return
    quiet_period = live.find("quietPeriod")
    by_option = "quietPeriod" in _tracked(live, f"{_DECLARATIVE}/options")
    if by_option and quiet_period is not None and not target.findtext("quietPeriod"):
        _put(target, "quietPeriod", quiet_period)
    for path, element in _jenkinsfile_parts(live):
        parent = reach(target, path.split("/"))
        identity = _identity(element)
        if all(_identity(sibling) != identity for sibling in parent):
            earlier = {_identity(one) for one in element.itersiblings(preceding=True)}
            places = [i + 1 for i, sibling in enumerate(parent) if _identity(sibling) in earlier]
            parent.insert(max(places, default=0), deepcopy(element))
    for element in _added_beside(live):
        if len(target.findall(f"properties/{element.tag}")) < 2:
            reach(target, ["properties"]).append(deepcopy(element))


def _added_beside(live: Element) -> list[Element]:
    """The first run of a `properties` step adds its property after one of the same class."""
    scripted = _tracked(live, _SCRIPTED)
    tags = dict.fromkeys(one.tag for one in live.iterfind("properties/*"))
    alike = (live.findall(f"properties/{tag}") for tag in tags if java_name(tag) in scripted)
    return [elements[-1] for elements in alike if len(elements) > 1]


def _tracked(live: Element, path: str) -> set[str]:
    return {entry.text or "" for entry in live.iterfind(f"{path}//string")}


def _identity(element: Element) -> str:
    parent = element.getparent()
    named = parent is not None and parent.tag == "parameterDefinitions"
    return element.findtext("name", "") if named else java_name(element.tag)


def _jenkinsfile_parts(live: Element) -> Iterator[tuple[str, Element]]:
    """What a run has set, by the records that Jenkins keeps so that the next run can undo it."""
    properties = _tracked(live, _SCRIPTED) - {_identity(one) for one in _added_beside(live)}
    properties |= _tracked(live, f"{_DECLARATIVE}/jobProperties")
    for holder, inner, names in (
        (_PARAMETERS, "parameterDefinitions", _tracked(live, f"{_DECLARATIVE}/parameters")),
        (_TRIGGERS, "triggers", _tracked(live, f"{_DECLARATIVE}/triggers")),
    ):
        path = f"properties/{holder}/{inner}"
        for element in live.iterfind(f"properties/{holder}[1]/{inner}/*"):
            if holder in properties or _identity(element) in names:
                yield path, element
    for element in live.iterfind("properties/*"):
        if _identity(element) in properties:
            yield "properties", element
