"""What a source leaves out without knowing its name holds back the pruning of its family."""

import pytest

from jenkins_cm.run.load import load
from jenkins_cm.run.options import Options
from jenkins_cm.sources.casc.section import FAMILIES

USERS = "jenkins: {securityRealm: {local: {users: %s}}}"
STORE = "credentials: {system: {domainCredentials: %s}}"
HELM = """\
controller:
  %s
  JCasC:
    %s
    configScripts:
      agents: |
        jenkins: {nodes: [], clouds: []}
"""
NO_DEFAULTS = "defaultConfig: false"


def loaded(local, text, entry="casc", name="casc.yaml"):
    local.write(name, text.replace("UNSET", "'${UNSET}'"))
    local.declare(f"- {entry}: {name}")
    return load(local.manifest, Options())


def held_back(manifest):
    gaps = manifest.catalog.disk.gaps
    assert all(gap.families for gap in gaps), "local files are no business of these sources"
    return {family for gap in gaps for family in gap.families}


def listed(manifest):
    """What the warning of a reload goes by."""
    steps = (step for step in manifest.graph.steps if step.family == "reload")
    return next((step.declared.values["listed"] for step in steps), {})


@pytest.mark.parametrize(
    ("text", "families"),
    [
        ("jenkins: UNSET", "user node cloud view setting"),
        ("jenkins: {securityRealm: UNSET}", "user"),
        ("jenkins: {securityRealm: {local: UNSET}}", "user"),
        (USERS % "UNSET", "user"),
        (USERS % "[UNSET]", "user"),
        (USERS % "[{id: a}, {id: UNSET}]", "user"),
        ("jenkins: {nodes: UNSET}", "node"),
        ("jenkins: {nodes: [UNSET]}", "node"),
        ("jenkins: {nodes: [permanent: UNSET]}", "node"),
        ("jenkins: {nodes: [permanent: {name: UNSET}]}", "node"),
        ("jenkins: {views: [list: {name: UNSET}]}", "view"),
        ("jenkins: {clouds: [kubernetes: UNSET]}", "cloud"),
        ("jenkins: {clouds: [ec2: {region: x}]}", "cloud"),
        ("jenkins: {updateCenter: {sites: [{id: UNSET, url: x}]}}", "setting"),
        ("security: {scriptApproval: {approvedSignatures: [UNSET]}}", "setting"),
        ("credentials: UNSET", "credentials setting"),
        ("credentials: {system: UNSET}", "credentials"),
        ("credentials: {vault: {url: x}}", "credentials"),
        (STORE % "UNSET", "credentials"),
        (STORE % "[credentials: UNSET]", "credentials"),
        (STORE % "[credentials: [string: {id: UNSET}]]", "credentials"),
        (STORE % "[credentials: [string: {secret: x}]]", "credentials"),
        (STORE % "[credentials: [string: {id: a/b}]]", "credentials"),
        (STORE % "[credentials: [string: {id: a}, file: {id: a}]]", "credentials"),
        (STORE % "[{domain: UNSET, credentials: [string: {id: a}]}]", "credentials"),
        (STORE % "[{domain: {name: UNSET}, credentials: [string: {id: a}]}]", "credentials"),
        ("jobs: UNSET", "job view"),
        ("jobs: [job('a')]", "job view"),
        ("items: [{kind: folder, name: a}]", "job view credentials"),
        ("plugins: {required: {git: latest}}", "plugin"),
        ("groovy: [script: println 1]", " ".join([*FAMILIES, "plugin"])),
        ("jenkins:\n  quietPeriod: 1\n  nodes:\n", " ".join(FAMILIES)),
    ],
)
def test_what_jcasc_leaves_out(local, text, families):
    manifest = loaded(local, text)
    assert held_back(manifest) == set(families.split())
    assert all("casc.yaml" in gap.reason for gap in manifest.catalog.disk.gaps)


@pytest.mark.parametrize(
    "text",
    [
        USERS % "[{id: a, password: UNSET, properties: [apiToken]}]",
        STORE % "[credentials: [string: {id: a, secret: UNSET}]]",
        "jenkins: {nodes: [permanent: {name: a, remoteFS: UNSET}], views: [], clouds: []}",
        "jenkins: {systemMessage: UNSET, remotingSecurity: {enabled: true}}\ngroovy: []",
        HELM % ("installPlugins: false", NO_DEFAULTS),
    ],
)
def test_nothing_is_held_back_where_every_name_is_known(local, text):
    assert held_back(loaded(local, text)) == set()


@pytest.mark.parametrize(
    ("text", "families", "lists"),
    [
        (HELM % ("", ""), {"user", "cloud"}, ["node"]),
        (HELM % ("installPlugins: [git]", NO_DEFAULTS), {"plugin"}, ["node", "cloud"]),
        (HELM % ("", f"{NO_DEFAULTS}\n    configUrls: [x]"), set(FAMILIES), []),
    ],
)
def test_what_the_helm_chart_adds_is_neither_pruned_nor_said_to_be_lost(
    local, text, families, lists
):
    manifest = loaded(local, text)
    assert (held_back(manifest), list(listed(manifest))) == (families, lists)


@pytest.mark.parametrize("text", [STORE % "UNSET", STORE % "[credentials: UNSET]"])
def test_an_unknown_list_is_not_taken_for_an_empty_one(local, text):
    assert listed(loaded(local, text)) == {}


@pytest.mark.parametrize(
    "text",
    [
        "jenkins: {securityRealm: {ldap: UNSET}}",
        "jenkins: {authorizationStrategy: {loggedInUsersCanDoAnything: UNSET}}",
        STORE % "[{domain: UNSET, credentials: [string: {id: a}]}]",
    ],
)
def test_an_unknown_mapping_is_not_taken_for_an_empty_one(local, text):
    assert {step.family for step in loaded(local, text).graph.steps} <= {"reload"}


def test_an_unknown_mailer_leaves_the_address_alone(local):
    steps = loaded(local, USERS % "[{id: a, properties: [mailer: UNSET]}]").graph.steps
    (user,) = (step for step in steps if step.ref == "user:a")
    assert "email" not in user.declared.values


def test_a_name_that_the_controller_gives_leaves_no_gap(workspace):
    workspace.settle("- plugin: configuration-as-code")
    workspace.write("casc.yaml", "jenkins: {views: [list: {name: '${TEAM}'}]}")
    workspace.declare(
        "- {casc: casc.yaml, controller_variables: true}", top="owner: ci\nprune: true"
    )
    assert "nothing was pruned, since 'list' at" in workspace.plan().output
    with workspace.jenkins.sandbox.inside() as model:
        model.home.write("variables", {"TEAM": "red"})
    run = workspace.plan()
    assert (run.changed, run.document["warnings"]) == (["view:red"], [])


@pytest.mark.parametrize(
    ("name", "text", "held"),
    [
        ("plugins.txt", "", True),
        ("plugins.txt", "# git\n", True),
        ("plugins.txt", "git:1.0\njunit:", True),
        ("plugins.txt", "git:\njunit:\n", False),
        ("plugins.txt", "git\njunit # as in:", False),
        ("plugins.yaml", "plugins:\n", True),
        ("plugins.yaml", "plugins:\n- artifactId: git\n  source:\n", True),
        ("plugins.yaml", "plugins:\n- artifactId: git\n  source:\n    version:", True),
        ("plugins.yaml", "plugins:\n- artifactId: git", False),
    ],
)
def test_a_plugin_list_that_is_empty_or_cut_off(local, name, text, held):
    assert held_back(loaded(local, text, "plugin_list", name)) == ({"plugin"} if held else set())
