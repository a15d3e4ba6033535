"""Nothing is pruned while there is a sign that the declaration is not whole."""

import pytest

from tests.contract.target import SandboxTarget

TOP = "owner: red\nprune: true\n"
APP = "resources:\n- folder: app\n"
INCLUDING = TOP + "include: teams/*.yaml\nresources:\n- folder: keep\n"
JOB_BUILDER = "- job: {name: built}\n"
NAMES = "vars: {names: [app]}\n"
LOOP = "resources:\n- folder: !template '{{ item }}'\n  for_each: !template '{{ %s }}'\n"

# The manifest, its other files, and what the warning must say.
GAPS = {
    "cut off before its list": (TOP, {}, "jenkins.yaml has no `resources`"),
    "cut off after the key": (TOP + "resources:\n", {}, "nothing after `resources:`"),
    "cut off after include": (TOP + "resources: []\ninclude:", {}, "nothing after `include:`"),
    "cut off in an entry": (TOP + "resources:\n- folder: b\n  description:", {}, "no value"),
    "cut off in a script": (TOP + "resources:\n- folder: b\n  description: |\n", {}, "no value"),
    "only its settings are left": (TOP + "include: v.yaml\n", {"v.yaml": NAMES}, "no `resources`"),
    "an empty include": (INCLUDING, {"teams/a.yaml": ""}, "a.yaml declares nothing"),
    "an include's header": (INCLUDING, {"teams/a.yaml": "---\n# Team A\n"}, "declares nothing"),
    "an include's anchors": (INCLUDING, {"teams/a.yaml": "x-a: &a {}\n"}, "declares nothing"),
    "an include's key": (INCLUDING, {"teams/a.yaml": "resources:\r\n"}, "a.yaml has nothing after"),
    "an include's variables": (INCLUDING, {"teams/a.yaml": NAMES}, "variables that nothing reads"),
    "a loop that `when` excuses": (
        TOP + LOOP % "names" + "  when: names is defined\n",
        {},
        "'names' is undefined",
    ),
    "a name that `when` excuses": (
        TOP + "resources:\n- {folder: !template '{{ name }}', when: name is defined}\n",
        {},
        "'name' is undefined",
    ),
    "a loop with no value": (
        TOP + "resources:\n- {folder: b, for_each: }\n- folder: c\n",
        {},
        "nothing after `for_each:`",
    ),
    "a loop over empty text": (
        TOP + "vars: {names: !env EMPTY}\n" + LOOP % "names.split()",
        {},
        "loops over 'names', which is empty",
    ),
    "a loop over null": (TOP + "vars:\n  names:\n" + LOOP % "names or []", {}, "which is empty"),
    "an empty file of variables": (
        TOP + "resources:\n- include_vars: v.yaml\n",
        {"v.yaml": "# Generated\n"},
        "v.yaml is empty",
    ),
    "an empty Job Builder file": (
        TOP + "resources:\n- job_builder: jobs\n",
        {"jobs/a.yaml": JOB_BUILDER, "jobs/b.yaml": "---\n# Team B\n"},
        "b.yaml is empty",
    ),
    "an empty Job Builder folder": (
        TOP + "resources:\n- job_builder: a:b\n",
        {"a/a.yaml": JOB_BUILDER, "b/README": "Team B"},
        "b holds no YAML",
    ),
    "an empty folder of a glob": (
        TOP + "resources:\n- job_builder: teams/*\n",
        {"teams/a/a.yaml": JOB_BUILDER, "teams/b/README": "Team B"},
        "b holds no YAML",
    ),
    "a source that `when` excuses": (
        TOP + "resources:\n- {job_builder: gone, when: false}\n",
        {},
        "gone does not exist",
    ),
}
WHOLE = {
    "an empty list": (TOP + "resources: []\n", {}),
    "an include's empty list": (INCLUDING, {"teams/a.yaml": "resources: []"}),
    "only includes": (TOP + "include: a.yaml\n", {"a.yaml": "resources: [{folder: b}]"}),
    "no closing newline": (TOP + "resources:\n- folder: b", {}),
    "a null that is spelt out": (TOP + "resources:\n- folder: b\n  description: null\n", {}),
    "a file of settings": (
        "include: v.yaml\nresources: []\n",
        {"v.yaml": TOP},
    ),
    "a file of variables": (
        TOP + "include: v.yaml\n" + LOOP % "others",
        {"v.yaml": "vars: {others: [b], spare: 1}"},
    ),
    "Job Builder's empty list": (
        TOP + "resources:\n- job_builder: jobs\n",
        {"jobs/a.yaml": JOB_BUILDER, "jobs/b.yaml": "[]"},
    ),
    "a folder of XML": (
        TOP + "resources:\n- {job_builder: out, exclude: ['*.log']}\n",
        {"out/b": "<project/>", "out/README.md": "<b>Generated</b>", "out/logs/a.log": ""},
    ),
    "an empty loop": (TOP + "vars: {names: []}\n" + LOOP % "names", {}),
    "a command's loop that `when` excuses": (
        TOP + "resources:\n- {exec: 'true', for_each: !template '{{ x }}', when: x is defined}\n",
        {},
    ),
}


def lay_out(workspace, manifest, files):
    workspace.env["EMPTY"] = ""
    workspace.write("jenkins.yaml", TOP + APP)
    workspace.converge()
    for name, text in {"jenkins.yaml": manifest, **files}.items():
        workspace.write(name, text.encode())


@pytest.mark.parametrize("case", GAPS)
def test_nothing_is_pruned_and_the_run_says_why(jenkins, workspace, case):
    manifest, files, words = GAPS[case]
    lay_out(workspace, manifest, files)
    saved = workspace.root / "plan.json"
    for run in (
        workspace.plan("--out", saved),
        workspace.converge("--plan", saved),
        workspace.converge("--force"),
    ):
        (warning,) = run.document["warnings"]
        assert warning.startswith("nothing was pruned, since") and words in warning
        assert "job:app" not in run.changed
    assert jenkins.ui.exists("app")


@pytest.mark.parametrize("case", WHOLE)
def test_a_whole_declaration_prunes(jenkins, workspace, case):
    lay_out(workspace, *WHOLE[case])
    assert workspace.converge().document["warnings"] == []
    assert not jenkins.ui.exists("app")


@pytest.mark.parametrize("value", ["!file labels", "!template '{{ text.split() }}'"])
def test_a_list_from_an_empty_file_removes_no_entry(jenkins, workspace, value):
    workspace.write("labels", "linux\n")
    entry = f"- node: a\n  remote_directory: /srv\n  labels: {value}"
    workspace.declare(entry, top="vars: {text: !file labels}")
    workspace.converge()
    workspace.write("labels", "\n")
    for run in (workspace.plan(), workspace.converge()):
        assert run.changed == [] and "labels is left as it is" in run["node:a"]["warnings"][0]
    assert "<label>linux</label>" in jenkins.ui.text("/computer/a/config.xml")


@pytest.mark.parametrize("cut", ["its variable", "its own file"])
def test_a_list_loses_no_entry_to_a_file_that_is_not_whole(jenkins, workspace, cut):
    node = "- node: a\n  remote_directory: /srv\n  labels:"
    workspace.write("v.yaml", "vars: {more: [linux]}")
    workspace.declare(
        node + " !template '{{ [\"a\"] + more | default([]) }}'", top="include: v.yaml"
    )
    workspace.converge()
    if cut == "its variable":
        workspace.write("v.yaml", "")
    else:
        workspace.declare(node + " [a]\n  description:")
    for run in (workspace.plan(), workspace.apply()):
        assert "it would remove from labels, and" in run["node:a"]["message"]
    assert "linux" in jenkins.ui.text("/computer/a/config.xml")


def test_no_grant_is_lost_to_an_empty_include(jenkins, workspace):
    jenkins.need_plugins("matrix-auth")
    workspace.write("v.yaml", "vars: {readers: [Overall/Read]}")
    entry = """
        - authorization_strategy: globalMatrix
          grants:
            users:
              admin: [Overall/Administer]
              john: !template "{{ readers | default([]) }}"
    """
    workspace.declare(entry, top="include: v.yaml")
    workspace.converge()
    workspace.write("v.yaml", "")
    assert "v.yaml declares nothing" in workspace.apply()["authorization_strategy"]["message"]


@pytest.fixture
def fleet(jenkins, workspace, tmp_path):
    west = SandboxTarget(tmp_path / "west")
    workspace.top = TOP + (
        f"controllers:\n  east: {{url: '{jenkins.url}'}}\n"
        f"  west: {{url: '{west.url}', username: admin, token: '{west.token}'}}"
    )
    yield workspace
    west.close()


@pytest.mark.parametrize(
    "entry",
    [
        "{folder: west, only_on: west, delegate_to: east}",
        "{folder: !template '{{ controller.name }}', delegate_to: east}",
        "{folder: west, only_on: west, delegate_to: !template '{{ item }}', for_each: [east]}",
    ],
)
def test_a_limit_that_hides_a_delegated_job_prunes_nothing(jenkins, fleet, entry):
    fleet.declare(f"- {entry}", top=fleet.top)
    fleet.converge()
    run = fleet.converge("--limit", "east")
    assert "delegated by 'west', which --limit leaves out" in run.document["warnings"][0]
    assert jenkins.ui.exists("west")


def test_a_limit_that_hides_nothing_of_this_controller_prunes(jenkins, fleet):
    fleet.declare("- folder: app", top=fleet.top)
    fleet.converge()
    fleet.declare(
        "- {folder: a, only_on: west}",
        "- {folder: b, only_on: east, delegate_to: west}",
        "- {folder: c, delegate_to: east, run_once: true}",
        "- {exec: 'true', only_on: west, delegate_to: east}",
        top=fleet.top,
    )
    assert fleet.converge("--limit", "east").document["warnings"] == []
    assert not jenkins.ui.exists("app")


def test_two_names_for_one_controller_do_not_prune_each_other(jenkins, workspace):
    top = TOP + f"controllers: {{a: {{url: '{jenkins.url}'}}, b: {{url: '{jenkins.url}/'}}}}"
    workspace.declare("- {folder: app, only_on: a}", top=top)
    assert "has the same address" in workspace.converge().output
    assert jenkins.ui.exists("app")
