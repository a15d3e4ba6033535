import pytest
from lxml import etree

from jenkins_cm import config_xml as xml
from jenkins_cm.change import Change
from jenkins_cm.config_xml.table import rules_for, table
from jenkins_cm.errors import ResourceError

FOLDER = "com.cloudbees.hudson.plugins.folder.Folder"
MULTIBRANCH = "org.jenkinsci.plugins.workflow.multibranch.WorkflowMultiBranchProject"


def tree(body, root="project"):
    return xml.parse(f"<{root}>{body}</{root}>", "job.xml")


def test_a_change_goes_from_live_to_declared_and_shows_a_written_default():
    declared = tree("<description>new</description><disabled>false</disabled>")
    live = tree("<description>old</description><disabled>true</disabled><jdk>17</jdk>")
    assert xml.compare(declared, live) == [
        Change("description", "old", "new"),
        Change("disabled", "true", "false"),
        Change("jdk", "17", None),
    ]


def test_an_added_subtree_is_one_change_without_noise():
    step = "<hudson.tasks.Shell><command>a</command><configuredLocalRules/></hudson.tasks.Shell>"
    (change,) = xml.compare(tree(f"<builders>{step}</builders>"), tree(""))
    assert change.old is None
    assert change.new == "<hudson.tasks.Shell>\n  <command>a</command>\n</hudson.tasks.Shell>"


def test_long_lists_are_still_compared_item_by_item():
    def strings(prefix):
        return tree("<a>" + "".join(f"<string>{prefix}{n}</string>" for n in range(300)) + "</a>")

    assert len(xml.compare(strings("x"), strings("y"))) == 300


def test_without_keep_nothing_live_is_excused():
    declared, live = (
        tree("", "maven2-moduleset"),
        tree("<defaultGoals>a</defaultGoals>", "maven2-moduleset"),
    )
    assert xml.compare(declared, live, keep=False) == [Change("defaultGoals", "a", None)]
    assert len(xml.merge(declared, live, keep=False)) == 0


@pytest.mark.parametrize("xpath", ["", "a[", "count(a)", "x:y", "$a", "nothing()", "a\0"])
def test_a_bad_xpath_is_named(xpath):
    assert f"'{xpath}' is not an XPath" in xml.check_xpath(xpath)


def test_a_bad_predicate_is_an_error_when_it_is_reached():
    with pytest.raises(ResourceError, match="is not an XPath"):
        xml.compare(tree("<a/>"), tree("<a/>"), ignore=["a[b()]"])


@pytest.mark.parametrize("xpath", ["a", "/project/a", "//a/@b", "a[b='c'] | d", "//a[last()]"])
def test_a_sound_xpath_passes(xpath):
    assert xml.check_xpath(xpath) is None


@pytest.mark.parametrize(
    ("root", "body", "kind", "can_disable"),
    [
        ("project", "", "freestyle project", True),
        (FOLDER, "<disabled>false</disabled>", "folder", False),
        (MULTIBRANCH, "", "multibranch pipeline", True),
        ("org.example.My__Job", "<disabled>false</disabled>", "org.example.My_Job", True),
        ("org.example.Job", "", "org.example.Job", False),
    ],
)
def test_the_type_is_told_from_the_root(root, body, kind, can_disable):
    assert (xml.kind(tree(body, root)), xml.can_disable(tree(body, root))) == (kind, can_disable)


@pytest.mark.parametrize(
    ("sent", "sentence"),
    [
        ("<builders><a.Step plugin='ours@1'/></builders>", "<a.Step>: is plugin ours installed?"),
        ("<builders><a.Step/></builders>", "<a.Step>: is its plugin installed?"),
        ("<scm class='hudson.plugins.git.GitSCM'/>", "GitSCM>: is plugin git installed?"),
        ("<publishers><hudson.tasks.Mailer/></publishers>", "is plugin mailer installed?"),
        ("<builders><hudson.tasks.Shel/></builders>", "check its name and its values"),
        (
            "<builders><hudson.tasks.Maven><settings class='a.B'/></hudson.tasks.Maven></builders>",
            "<a.B>: is its plugin installed?",
        ),
        ("<descripton>a</descripton>", "the field descripton: it may be obsolete or misspelt"),
    ],
)
def test_a_loss_names_its_cause(sent, sentence):
    (loss,) = xml.losses(tree(sent), tree("<scm class='hudson.scm.NullSCM'/><builders/>"))
    assert str(loss).endswith(sentence)
    assert loss.is_class == ("field" not in sentence)


def test_an_obsolete_a_changed_or_a_moved_part_is_no_loss():
    sent = "<canRoam>true</canRoam><description>a</description><l><a.A/><a.B/></l>"
    read_back = "<description>b</description><l><a.B/><a.A/></l>"
    assert xml.losses(tree(sent, FOLDER), tree(read_back, FOLDER)) == []


def test_needed_plugins_come_from_attributes_and_packages():
    body = (
        "<scm class='hudson.plugins.git.GitSCM'/><l><a.B plugin='ours@1'/><hudson.tasks.Shell/></l>"
    )
    assert xml.needed_plugins(tree(body, "flow-definition")) == ["git", "ours", "workflow-job"]


def test_tidy_keeps_order_text_and_what_a_class_needs_to_load():
    live = tree(
        "<actions><a.Run/></actions><description> a\n</description><disabled>false</disabled>"
        "<triggers><hudson.triggers.SCMTrigger plugin='a@1'><spec/><ignorePostCommitHooks>false"
        "</ignorePostCommitHooks></hudson.triggers.SCMTrigger></triggers><builders/><jdk>17</jdk>"
    )
    assert xml.serialise(xml.tidy(live), declaration=False) == (
        "<project>\n  <description> a\n</description>\n  <triggers>\n"
        '    <hudson.triggers.SCMTrigger plugin="a">\n      <spec/>\n'
        "    </hudson.triggers.SCMTrigger>\n  </triggers>\n  <jdk>17</jdk>\n</project>"
    )


def test_a_new_matrix_project_gets_the_lists_that_it_needs():
    made = xml.loadable(tree("<axes/>", "matrix-project"))
    assert [child.tag for child in made] == ["axes", "builders", "publishers", "buildWrappers"]


@pytest.mark.parametrize(
    ("given", "posted"), [("", "2"), ("<configVersion>0</configVersion>", "0")]
)
def test_new_git_gets_the_version_that_keeps_its_wildcards_single(given, posted):
    made = xml.loadable(tree(f'<scm class="hudson.plugins.git.GitSCM">{given}</scm>'))
    assert made.xpath("scm/configVersion/text()") == [posted]


def test_the_rule_table_is_sound():
    keys = {*type(rules_for(None, "a", None)).__slots__, "like", "list"}
    for name, entry in table().classes.items():
        assert set(entry) <= keys, name
        assert set(entry.get("like", ())) <= set(table().classes), name
        for tag, defaults in rules_for(None, "a", name).defaults.items():
            assert all(etree.fromstring(one).tag == tag for one in defaults if one[0] == "<"), name
    actions = {"to", "makes", "drop", "unwrap", "replace", "fills", "attributes"}
    conditions = {"field", "roots", "when", "always"}
    for rule in table().migrations:
        assert actions & set(rule) and set(rule) <= actions | conditions, rule
        assert xml.check_xpath(f"*[{rule['when']}]") is None, rule
