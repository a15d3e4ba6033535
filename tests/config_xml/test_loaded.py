"""Configs that the controller has written, and what a config needs so that it loads whole."""

import pytest

from jenkins_cm.config_xml import compare, loadable, merge, parse, parse_declared, tidy
from jenkins_cm.config_xml.table import rules_for, table
from jenkins_cm.errors import InputError

ORPHANS = (
    "<jenkins.branch.OrganizationFolder><orphanedItemStrategy"
    ' class="com.cloudbees.hudson.plugins.folder.computed.DefaultOrphanedItemStrategy">'
    "<pruneDeadBranches>true</pruneDeadBranches>{}<abortBuilds>true</abortBuilds>"
    "</orphanedItemStrategy></jenkins.branch.OrganizationFolder>"
)
ARCHIVER = (
    "<publishers><hudson.tasks.ArtifactArchiver>{}</hudson.tasks.ArtifactArchiver></publishers>"
)
IN_TURN = (
    '<executionStrategy class="hudson.matrix.DefaultMatrixExecutionStrategyImpl">'
    "<runSequentially>{}</runSequentially></executionStrategy>"
)


def differ(root, declared, live, **options):
    trees = (parse(f"<{root}>{inside}</{root}>", "config") for inside in (declared, live))
    return bool(compare(*trees, **options))


@pytest.mark.parametrize(
    ("root", "declared", "live"),
    [
        ("project", ARCHIVER.format(""), ARCHIVER.format("<caseSensitive>true</caseSensitive>")),
        ("project", "", "<boxed>false</boxed>"),
        ("project", "<note>True</note>", "<note>true</note>"),
        ("flow-definition", "<canRoam>true</canRoam>", "<canRoam>false</canRoam>"),
    ],
)
def test_what_the_controller_wrote_counts_for_more_than_a_rule(root, declared, live):
    assert not differ(root, declared, live)
    assert differ(root, declared, live, loaded=True)


def test_a_default_that_the_controller_leaves_unset_still_holds():
    assert not differ("project", "", "<jdk>(System)</jdk>", loaded=True)
    assert not differ("matrix-project", "", IN_TURN.format("false"), loaded=True)
    assert differ("matrix-project", "", IN_TURN.format("true"), loaded=True)


def test_each_trusted_field_has_a_rule_in_some_class():
    every = [rules_for(None, name, None) for name in table().classes]
    ruled = {
        tag for one in every for tag in one.trusted & {*one.defaults, *one.same, *one.obsolete}
    }
    assert {tag for one in every for tag in one.trusted} == ruled


@pytest.mark.parametrize(
    ("limits", "days"),
    [
        ("", "-1"),
        ("<daysToKeep>0</daysToKeep>", "-1"),
        ("<daysToKeep>7</daysToKeep>", "7"),
        ("<daysToKeep>-1</daysToKeep><numToKeep>-1</numToKeep>", "-1"),
    ],
)
def test_aborting_builds_is_posted_and_exported_with_both_limits(limits, days):
    config = parse(ORPHANS.format(limits), "config")
    for form in (loadable(config), merge(config, config), tidy(config)):
        fields = ("daysToKeep", "numToKeep", "abortBuilds")
        assert [form.findtext(f".//{field}") for field in fields] == [days, "-1", "true"]


def test_a_reference_to_nothing_is_refused_with_its_line():
    xml = '<v>\n<owner reference="../../.."/>\n<a/><b reference="../a"/>\n<c reference="{}"/></v>'
    assert parse_declared(xml.format("../a"), "view.xml").tag == "v"
    for path in ("../a[2]", "../../v/a", "../../.."):
        with pytest.raises(InputError, match=r"view\.xml:4: the reference of <c> points to noth"):
            parse_declared(xml.format(path), "view.xml")
