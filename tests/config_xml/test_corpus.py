"""Real configs, their read-backs from Jenkins, and model-labelled pairs of saves."""

import re
from copy import deepcopy

import pytest

from jenkins_cm.config_xml import compare, losses, merge, parse, serialise, tidy
from tests.config_xml.canonical import normalise
from tests.support import SHARED

CORPUS = SHARED / "corpus"
pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not here")

# The edits that may stay quiet, by the path of the edited element. Written apart from the rule
# table, so that a rule that is too wide fails here.
NOT_A_PROJECT = r"/(flow-definition|[\w.]+(Folder|MultiBranchProject))"
HARMLESS = {
    "what builds record": r"/[^/]+/actions/.*",
    "a branch source keeps its id": r".*/jenkins.branch.BranchSource/source/id",
    "a project's field in another type": NOT_A_PROJECT + r"/(canRoam|blockBuildWhen\w+)",
    "a job's field in a folder": r"/[\w.]+Folder/(keepDependencies|concurrentBuild|primaryView)",
    "a multibranch project makes its own views": r"/[\w.]+MultiBranchProject/views/.*",
    "Jenkins no longer reads the field": r".*/(remotePoll|perModuleEmail|definition/sandbox)",
    "this strategy has no fixed time": r".*BuildTimeoutWrapper/strategy/timeoutMinutes",
    "a result is known by its ordinal": r".*/completeBuild",
    "Git's format is no setting": r".*(/scm|GitSCM)/configVersion",
    "every job gets it, and it sets nothing": r"/[^/]+/properties/[\w.]+\.(RebuildSettings"
    r"|(Scanner|Throttle)JobProperty|(JiraProject|JobRestriction|GitLabConnection|DiskUsage)Property"
    r"|FolderConfig|NoTriggerOrganizationFolderProperty)",
    "undeclared credentials stay": r".*(FolderCredentialsProperty|CredentialsImpl)",
}


def read(path):
    return parse(path.read_bytes(), str(path))


def pairs(label):
    return [
        (path.name, read(path), read(path.with_name(path.name.replace(".declared", ".live"))))
        for path in sorted((CORPUS / "pairs" / label).glob("*.declared.xml"))
    ]


def read_backs(outcome):
    rows = [row.split("\t") for row in (CORPUS / "readback/INDEX.tsv").read_text().splitlines()]
    return [
        (name, read(CORPUS / "configs" / name), read(CORPUS / "readback" / name))
        for name, label, *_ in rows
        if label == outcome
    ]


def configs():
    return [(path.name, read(path)) for path in sorted(CORPUS.glob("configs/*/*.xml"))]


def test_every_edit_between_two_saves_is_seen():
    seen = {name: bool(compare(a, b) and compare(b, a)) for name, a, b in pairs("drift")}
    assert seen
    assert [name for name in seen if not seen[name]] == []


def test_upgrades_builds_and_read_backs_are_quiet():
    cases = pairs("quiet") + read_backs("kept")
    assert cases
    assert [name for name, a, b in cases if compare(a, b) or compare(b, a) or losses(a, b)] == []


def test_an_altered_read_back_tells_a_missing_class_from_the_rest():
    def classes(root):
        elements = root.xpath(
            "*[not(self::actions or self::views or self::viewsTabBar)]/descendant-or-self::*"
        )
        names = {
            one.get("class", one.tag).replace("__", "_").replace("_-", "$") for one in elements
        }
        return {name for name in names if re.search(r"\.|^[A-Z]", name)} - {"hudson.scm.NullSCM"}

    for name, sent, read_back in read_backs("altered"):
        found, gone = losses(sent, read_back), classes(sent) - classes(read_back)
        named = {loss.name for loss in found if loss.is_class}
        assert named <= gone, name
        assert bool(named) == bool(gone), name
        assert not any(loss.installed for loss in found), name
        assert found or compare(sent, read_back) == [], name


def test_tidy_normal_and_merged_forms_mean_the_same():
    for name, config in configs():
        assert compare(parse(serialise(tidy(config)), name), config) == [], name
        assert compare(config, merge(config, config), keep=False) == [], name
        assert serialise(normalise(normalise(config))) == serialise(normalise(config)), name


def edits(config):
    """Each leaf with another text, and each item of a list taken out."""
    for place, element in enumerate(config.iterdescendants()):
        text = (element.text or "").strip()
        for edit in ["text"] * bool(text) + ["removal"] * ("." in element.tag):
            edited = deepcopy(config)
            target = list(edited.iterdescendants())[place]
            if edit == "text":
                target.text = {"true": "false", "false": "true"}.get(text.lower(), text + "1")
            else:
                target.getparent().remove(target)
            steps = [element, *element.iterancestors()]
            yield "".join(f"/{step.tag}" for step in reversed(steps)), edited


def test_every_edit_of_every_config_is_seen_unless_it_means_nothing():
    harmless = re.compile("|".join(HARMLESS.values()))
    outcomes = [
        (name, path, bool(compare(edited, config)))
        for name, config in configs()
        for path, edited in edits(config)
    ]
    quiet = [(name, path) for name, path, seen in outcomes if not seen]
    print(f"{len(outcomes)} edits, {len(quiet)} quiet")
    assert len(quiet) < len(outcomes) / 10
    assert not {path: name for name, path in quiet if not harmless.fullmatch(path)}
