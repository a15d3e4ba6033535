"""Sources and properties of any plugin, in items that are declared without XML."""

import pytest

from tests.contract.jobs.test_by_attributes import texts
from tests.contract.lifecycle import Lifecycle

TRAITS = "traits: [gitHubBranchDiscovery: {strategyId: 1}]"
# Each scan of a new item stays on the controller's own loopback.
GITHUB = f"apiUri: 'http://127.0.0.1:1', repoOwner: example, {TRAITS}"


def web(*repositories):
    sources = (f"{{kind: github, arguments: {{{GITHUB}, repository: {r}}}}}" for r in repositories)
    return f"- {{multibranch: web, sources: [{', '.join(sources)}]}}"


class TestGitHubSource(Lifecycle):
    pulled = ("1 => 3",)
    ref = "job:web"
    declared = web("site")
    absent = "- {multibranch: web, ensure: absent}"
    plugins = ("github-branch-source", "workflow-multibranch")
    drifted_paths = (
        "sources/data/jenkins.branch.BranchSource/source/traits/"
        "org.jenkinsci.plugins.github__branch__source.BranchDiscoveryTrait/strategyId",
    )

    def drift(self, jenkins):
        jenkins.ui.edit("web", "<strategyId>1<", "<strategyId>3<")

    def observe(self, jenkins):
        return texts(jenkins, "web", "//id | //repoOwner | //repository | //strategyId")


class TestOrganizationFolder(Lifecycle):
    pulled = ("example => other",)
    ref = "job:org"
    declared = f"""
    - organization_folder: org
      sources: {{kind: github, arguments: {{{GITHUB}}}}}
      script_path: ci/Jenkinsfile
      scan_interval: 2h
    """
    absent = "- {organization_folder: org, ensure: absent}"
    plugins = TestGitHubSource.plugins
    drifted_paths = (
        "navigators/org.jenkinsci.plugins.github__branch__source.GitHubSCMNavigator/repoOwner",
    )

    def drift(self, jenkins):
        jenkins.ui.edit("org", "<repoOwner>example<", "<repoOwner>other<")

    def observe(self, jenkins):
        return texts(jenkins, "org", "//repoOwner | //scriptPath | triggers//interval")


class TestFolderProperties(Lifecycle):
    pulled = ("main => old",)
    ref = "job:Team"
    declared = """
    - folder: Team
      properties:
        authorizationMatrix:
          entries:
            - user: {name: zoe, permissions: [Job/Read]}
            - group: {name: devs, permissions: [Job/Read, Job/Build]}
        folderLibraries:
          libraries:
            - name: shared
              defaultVersion: main
              retriever: {modernSCM: {scm: {git: {remote: /r}}}}
    """
    absent = "- {folder: Team, ensure: absent}"
    plugins = ("matrix-auth", "pipeline-groovy-lib", "git")
    drifted_paths = (
        "properties/org.jenkinsci.plugins.workflow.libs.FolderLibraries/libraries/"
        "org.jenkinsci.plugins.workflow.libs.LibraryConfiguration/defaultVersion",
    )

    def drift(self, jenkins):
        jenkins.ui.edit("Team", "<defaultVersion>main<", "<defaultVersion>old<")

    def observe(self, jenkins):
        return texts(jenkins, "Team", "//permission | //defaultVersion")


def test_sources_keep_their_ids_and_what_is_left_out(jenkins, workspace):
    jenkins.need_plugins(*TestGitHubSource.plugins)
    workspace.settle(web("a", "b"))
    first, second = texts(jenkins, "web", "//source/id")
    workspace.settle(web("b", "renamed").replace(f", {TRAITS}", ""))
    assert texts(jenkins, "web", "//source/id") == [second, first]
    assert texts(jenkins, "web", "//repository | //strategyId") == ["b", "1", "renamed", "1"]


def test_a_git_source_and_one_by_class_stand_together(jenkins, workspace):
    jenkins.need_plugins(*TestGitHubSource.plugins)
    workspace.settle(web("a").replace("sources: [", "sources: [/srv/git/a, "))
    assert texts(jenkins, "web", "//remote | //repository") == ["/srv/git/a", "a"]


def test_a_property_is_added_changed_and_removed_and_others_stay(jenkins, workspace):
    jenkins.need_plugins("workflow-job")
    entry = "- {pipeline: app, script: '', %s}"
    workspace.settle(entry % "parameters: [{name: KEPT}]")
    for properties, wanted in (
        ("disableResume: true, durabilityHint: {hint: MAX_SURVIVABILITY}", ["MAX_SURVIVABILITY"]),
        ("durabilityHint: {hint: performance_optimized}", ["PERFORMANCE_OPTIMIZED"]),
        ("durabilityHint: false", []),
    ):
        assert workspace.settle(entry % f"properties: {{{properties}}}").changed == ["job:app"]
        assert texts(jenkins, "app", "//hint") == wanted
    assert [word in jenkins.ui.config("app") for word in ("KEPT", "DisableResume")] == [True, True]


def test_a_secret_in_a_property_is_compared_kept_and_never_shown(jenkins, workspace):
    jenkins.need_plugins("workflow-job")
    entry = """
    - pipeline: app
      script: ""
      properties: {parameters: {parameterDefinitions: [password: {name: P, %s}]}}
    """
    for more in (
        "defaultValueAsSecret: hush-one",
        "defaultValueAsSecret: hush-two",
        "description: d",
    ):
        assert workspace.settle(entry % more).changed == ["job:app"]
    workspace.declare(entry % "defaultValueAsSecret: hush-two")
    workspace.assert_quiet()
    workspace.assert_never_shown("hush-one", "hush-two", "{AQAAAB")


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        ("sources: {kind: githab}", "mean 'github'"),
        ("sources: {kind: github, arguments: {repoOwnr: a}}", "mean 'repoOwner'"),
        ("sources: {kind: github, arguments: {'repo url[': a}}", "no field 'repo url['"),
        (
            "properties: {authorizationMatrix: {entries: {user: {name: a, permissions: J/R}}}}",
            "Permission cannot be null",
        ),
        ("properties: {folderLibrarys: {}}", "folderLibrar"),
    ],
)
def test_a_wrong_part_is_refused_by_the_plan_and_nothing_is_made(
    jenkins, workspace, attributes, words
):
    jenkins.need_plugins(*TestGitHubSource.plugins)
    workspace.declare(f"- {{multibranch: web, {attributes}}}")
    for run in (workspace.plan(), workspace.apply()):
        assert words in run["job:web"]["message"]
    assert not jenkins.ui.exists("web")


def test_without_administer_it_says_so(jenkins, workspace):
    jenkins.need_plugins("matrix-auth")
    workspace.log_in("ci", ["Overall/Read", "Job/Read", "Job/Create", "Job/Configure"])
    workspace.declare("- {folder: Team, properties: {authorizationMatrix: true}}")
    assert "Overall/Administer" in workspace.plan()["job:Team"]["message"]


def test_a_source_takes_the_id_among_its_arguments(jenkins, workspace):
    jenkins.need_plugins(*TestGitHubSource.plugins)
    workspace.settle(web("a").replace("repository:", "id: mine, repository:"))
    assert texts(jenkins, "web", "//source/id") == ["mine"]


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("pipeline: a, concurrent: true, properties: {disableConcurrentBuilds: true}", "one of"),
        ("multibranch: a, sources: {kind: github, url: /a}", "not both"),
        ("cloud: a, arguments: {name: b}", "comes from the entry"),
    ],
)
def test_two_ways_to_say_one_thing_are_refused_with_the_line(local, entry, words):
    local.declare(f"- {{{entry}}}")
    run = local.cli("validate", local.manifest)
    assert (run.exit_status, "jenkins.yaml:2" in run.output, words in run.output) == (1, True, True)
