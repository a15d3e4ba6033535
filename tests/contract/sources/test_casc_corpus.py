"""Real JCasC files, a section at a time, with the plugin as the judge. `-s` prints the counts."""

import os
import random
from collections import Counter

import pytest
import yaml

from tests.contract.sources import judge as judging
from tests.contract.sources.judge import Judge, Refused, child
from tests.support import SHARED
from tests.workspace import Workspace

FOLDER = os.environ.get("JENKINS_CM_TEST_CASC", SHARED / "jcasc" / "files")
EDITS = int(os.environ.get("JENKINS_CM_TEST_EDITS", 2))
"""Of each section's values, so many are edited."""
WHOLE_LISTS = ("nodes", "views", "clouds", "system")
"""What these leave out is not removed, but named in a warning."""


def _corpus():
    found = {}
    for path in sorted((SHARED / FOLDER).rglob("*.y*ml")):
        for document in judging.documents(path):
            for root, key, section in judging.sections(document):
                name = f"{root}.{key}@{path.parent.name}/{path.stem}"
                found.setdefault(yaml.serialize(section), (name, root, key, section))
    # Each has the one before it of its kind, to stand for a controller that was set up otherwise.
    last, cases = {}, []
    for name, root, key, section in found.values():
        _let_in_the_tests(section)
        if key == "resourceRoot":  # Jenkins drops it while there is no root URL.
            child(section, root).value += yaml.compose("location: {url: 'http://ci.test/'}").value
        cases.append(pytest.param(root, key, section, last.get((root, key)), id=name))
        last[root, key] = yaml.serialize(section)
    return cases


def _let_in_the_tests(section):
    strategy = child(section, "jenkins", "authorizationStrategy")
    login = os.environ.get("JENKINS_CM_TEST_USER", "admin")
    if roles := child(strategy, "roleBased", "roles", "global"):
        role = f"{{name: tests, permissions: [Overall/Administer], entries: [user: {login}]}}"
        roles.value.append(yaml.compose(role))
    elif matrix := child(strategy, "globalMatrix") or child(strategy, "projectMatrix"):
        entry = yaml.compose(
            f"entries: [user: {{name: {login}, permissions: [Overall/Administer]}}]"
        )
        if entries := child(matrix, "entries"):
            entries.value += child(entry, "entries").value
        else:
            matrix.value += entry.value


@pytest.fixture(scope="module")
def counts():
    found = Counter()
    yield found
    print(f"\n{dict(found)}")


@pytest.mark.parametrize(("root", "key", "section", "other"), _corpus())
def test_a_section_means_what_it_means_to_the_plugin(
    jenkins, tmp_path, counts, root, key, section, other
):
    judge, text = Judge(jenkins), yaml.serialize(section)
    if key == "authorizationStrategy" and not any(word in text for word in _LETTING_IN):
        pytest.skip("it would lock the tests out")
    anonymous = key == "securityRealm"
    workspace = Workspace(tmp_path, jenkins)
    workspace.manifest = workspace.write("casc.yaml", text.encode())
    workspace.env |= judging.variables(text)
    if anonymous:
        workspace.env |= {"JENKINS_USER_ID": None, "JENKINS_API_TOKEN": None}
        judge.start_anew(anonymous=True)

    def plan():
        run = workspace.plan()
        workspace.forget_state()
        assert run.exit_status != 1, run
        return run

    def edited(by):
        """Whether it differs now. A plan may be quiet only if the plugin would undo nothing."""
        try:
            before = judge.apply(by, root)
        except Refused:
            return False
        if plan().changed or "would be lost" in workspace.runs[-1].output:
            return before != theirs
        assert judge.apply(text, root) == before, f"missed:\n{by}"
        return False

    try:
        try:
            theirs = judge.apply(text, root)
        except Refused as refusal:
            counts["refused by the plugin"] += 1
            pytest.skip(str(refusal))
        counts["accepted"] += 1
        drift = [(ref, workspace.runs[-1][ref]["changes"]) for ref in plan().changed]
        if drift and "Jenkins drops the value" in workspace.apply().output:
            counts["with a value that Jenkins drops, which only we say"] += 1
            return
        assert not drift, str(drift)
        counts["quiet after the plugin"] += 1
        edits = [by for name, by in judging.edits(section) if _keeps_the_tests_in(key, by)]
        for by in random.Random(text).sample(edits, min(EDITS, len(edits))):
            counts["edits seen"] += edited(by)
        if other and (key != "authorizationStrategy" or any(w in other for w in _LETTING_IN)):
            counts["other settings seen"] += edited(other)

        judge.start_anew(anonymous=anonymous)
        workspace.converge()
        ours = judge.export(root)
        workspace.forget_state()
        workspace.assert_quiet()
        if not _differences(key, ours, theirs):
            counts["the same export"] += 1
            return
        # Loading rewrites some values, and we write an object as it will be once loaded.
        ours = judge.export(root, reloaded=True)
        judge.start_anew(anonymous=anonymous)
        judge.apply(text)
        left = _differences(key, ours, judge.export(root, reloaded=True))
        assert not left, "\n".join(left)
        counts["the same export once reloaded"] += 1
    finally:
        judge.restore()


def _differences(key, ours, theirs):
    """Less the two things that the plugin removes and an apply leaves."""
    if key == "views":
        own, listed = ours["jenkins"], theirs["jenkins"]["views"]
        own["views"] = [view for view in own["views"] if "all" not in view or view in listed]
        own["primaryView"] = theirs["jenkins"]["primaryView"]
    if key == "updateCenter":
        del ours["jenkins"][key]["sites"][len(theirs["jenkins"][key]["sites"]) :]
    ours, theirs = map(judging.lines, (ours, theirs))
    return [f"{'+' if line in ours else '-'} {line}" for line in sorted(ours ^ theirs)]


_LETTING_IN = ("tests", "Matrix", "loggedInUsers", "unsecured")


def _keeps_the_tests_in(key, text):
    if key != "authorizationStrategy" or "loggedInUsers" in text:
        return True
    login = os.environ.get("JENKINS_CM_TEST_USER", "admin")
    return f"{login}x" not in text and "Administerx" not in text
