"""A delete says what goes with it, hits only its own kind, and stays within a saved plan."""

import json
import subprocess
from contextlib import contextmanager

import pytest

from jenkins_cm.config_xml import parse
from jenkins_cm.controller import Rest
from jenkins_cm.resources.jobs import item
from jenkins_cm.resources.jobs.view import View
from jenkins_cm.run import saved_plan
from tests.contract.jobs import configs
from tests.contract.jobs.configs import folder, job, multibranch, pipeline, project, shell
from tests.contract.target import eventually, job_path

admin, seeder, either = configs.admin, configs.seeder, configs.either

OWNER = "owner: red\nprune: true"
SLOW = {"freestyle": project(builders=shell("sleep 600")), "pipeline": pipeline("sleep 600")}
QUICK = project(builders="")
STORE = "/job/Team/credentials/store/folder"
SECRET_TEXT = "org.jenkinsci.plugins.plaincredentials.impl.StringCredentialsImpl"
DOMAIN = "com.cloudbees.plugins.credentials.domains.Domain"
LIST_VIEW = "<hudson.model.ListView><name>x</name></hudson.model.ListView>"
MY_VIEW = "<hudson.model.MyView><name>x</name></hudson.model.MyView>"


def add_credential(ui, identifier, domain="_"):
    xml = f"<{SECRET_TEXT}><id>{identifier}</id><secret>typed-in</secret></{SECRET_TEXT}>"
    ui.do(f"{STORE}/domain/{domain}/createCredentials", xml)


def add_domain(ui, name):
    ui.do(f"{STORE}/createDomain", f"<{DOMAIN}><name>{name}</name></{DOMAIN}>")


def start(ui, name):
    number = ui.json(job_path(name))["nextBuildNumber"]
    ui.do(f"{job_path(name)}/build?delay=0sec")
    eventually(lambda: ui.get(f"{job_path(name)}/{number}/api/json").ok)
    return number


def stop(ui, name, number):
    def ended():
        ui.do(f"{job_path(name)}/{number}/stop")
        return not ui.json(f"{job_path(name)}/{number}")["inProgress"]

    eventually(ended)


@contextmanager
def building(ui, name):
    number = start(ui, name)
    yield
    if ui.exists(name):
        stop(ui, name, number)


def said(run, ref):
    """What goes with a delete, by kind."""
    _, _, rest = (run[ref]["message"] or "").partition("this also deletes:\n")
    return dict(line.strip().split(": ") for line in rest.splitlines())


@pytest.fixture
def team(jenkins):
    jenkins.ui.create("Team", folder())
    jenkins.ui.create("Team/app", QUICK)
    jenkins.ui.build("Team/app")
    return jenkins.ui


def test_a_folders_delete_names_all_that_is_in_it(team, either):
    team.build("Team/app")
    team.create("Team/slow", SLOW["freestyle"])
    add_credential(team, "handmade")
    add_domain(team, "production")
    add_credential(team, "deploy", "production")
    team.do("/job/Team/createView?name=Overview", LIST_VIEW)
    either.declare("- {folder: Team, ensure: absent, force: true}")
    with building(team, "Team/slow"):
        for run in (either.plan(), either.converge()):
            assert said(run, "job:Team") == {
                "items": "Team/app, Team/slow",
                "credentials": "Team/handmade, Team/deploy (domain production)",
                "credential domains": "Team/production",
                "views": "Team/Overview",
                "builds": "Team/app #1 to #2, Team/slow #1",
                "running builds": "Team/slow #1",
            }
    assert not team.exists("Team")
    either.assert_never_shown("typed-in")


def test_what_holds_nothing_has_nothing_to_say(jenkins, either):
    for name, xml in (("a", folder()), ("b", project()), ("c", multibranch())):
        jenkins.ui.create(name, xml)
    either.declare(*(job(name, ensure="absent") for name in "abc"))
    assert [said(either.plan(), f"job:{name}") for name in "ab"] == [{}, {}]
    assert len(either.converge().changed) == 3


def test_a_multibranch_projects_delete_names_its_branches(jenkins, admin, tmp_path):
    if not jenkins.real:
        pytest.skip("a scan in the sandbox finds no branches")
    (tmp_path / "Jenkinsfile").write_text("sleep 600")
    git = ["git", "-C", tmp_path, "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for command in ("init -q -b fix/one", "add Jenkinsfile", "commit -q -m one"):
        subprocess.run([*git, *command.split()], check=True)
    allow = "hudson.plugins.git.GitSCM.ALLOW_LOCAL_CHECKOUT"
    before = jenkins.groovy(f"print {allow}; {allow} = true; null")
    try:
        admin.declare(f"- {{multibranch: m, sources: '{tmp_path}'}}", top=OWNER)
        admin.converge()
        jenkins.ui.do("/job/m/build?delay=0sec")
        eventually(lambda: jenkins.ui.get("/job/m/job/fix%252Fone/1/api/json").ok)
        admin.declare("- fact: nothing", top=OWNER)
        assert "running builds: m/fix%2Fone #1" in admin.converge()["job:m"]["warnings"][0]
        admin.declare("- {multibranch: m, ensure: absent}")
        assert said(admin.converge(), "job:m") == {
            "branches": "m/fix%2Fone",
            "builds": "m/fix%2Fone #1",
            "running builds": "m/fix%2Fone #1",
        }
    finally:
        jenkins.groovy(f"{allow} = {before}")


def test_a_views_delete_names_the_views_nested_in_it():
    """Neither controller of this suite has the Nested View plugin."""
    nested = "<a.Nested><name>%s</name><views>%s</views></a.Nested>"
    live = parse(nested % ("top", nested % ("inner", LIST_VIEW)), "a view")
    assert [loss.key for loss in View(name="top").holdings(None, live)] == ["inner", "inner/x"]


def test_a_job_builders_delete_hits_only_the_kind_that_it_renders(jenkins, admin):
    jenkins.ui.create("x", folder())
    admin.write("configs.yaml", "- job: {name: x}")
    admin.declare("- {job_builder: configs.yaml, ensure: absent}")
    assert "of the kind 'folder'" in admin.apply()["job:x"]["message"]


def test_a_delete_that_waits_for_a_command_says_it_too(team, admin):
    admin.declare(
        "- {exec: ask, command: 'true', register: ask}",
        job("Team/app", ensure="absent", when="ask.rc == 0"),
    )
    saved = admin.root / "plan.json"
    assert said(admin.plan("--out", saved), "job:Team/app") == {"builds": "Team/app #1"}
    admin.converge("--plan", saved)
    assert not team.exists("Team/app")


def test_a_users_delete_names_their_tokens_and_keys(admin):
    tokens = {name: "11" + digit * 32 for name, digit in (("ci", "a"), ("laptop", "b"))}
    admin.settle("- " + json.dumps({"user": "john", "api_tokens": tokens}))
    admin.declare("- {user: john, ensure: absent}")
    for run in (admin.plan(), admin.converge()):
        assert said(run, "user:john") == {"API tokens": "ci, laptop"}


def test_a_users_delete_names_what_they_made_for_themselves(jenkins, admin):
    if not jenkins.real:
        pytest.skip("the sandbox has no personal stores or views")
    john = jenkins.client("john", jenkins.add_login("john", ["Overall/Administer"]))
    xml = f"<{SECRET_TEXT}><id>own</id><secret>typed-in</secret></{SECRET_TEXT}>"
    john.do("/user/john/credentials/store/user/domain/_/createCredentials", xml)
    john.do("/user/john/my-views/createView?name=Mine", LIST_VIEW)
    admin.declare("- {user: john, ensure: absent}")
    found = said(admin.plan(), "user:john")
    assert (found["personal credentials"], found["personal views"]) == ("own", "Mine")


def test_a_credentials_delete_names_its_other_copies(team, admin):
    add_domain(team, "production")
    for domain in ("_", "production"):
        add_credential(team, "deploy", domain)
    admin.declare("- {credentials: deploy, store: Team, ensure: absent}")
    assert said(admin.converge(), "credentials:deploy") == {"copies in other domains": "production"}


def test_a_nodes_delete_names_its_running_builds(admin, monkeypatch):
    """No agent connects in this suite, so the answer is the one that a real agent gave."""
    admin.settle("- {node: linux, remote_directory: /srv}")
    admin.declare("- {node: linux, ensure: absent}")
    assert said(admin.plan(), "node:linux") == {}
    work = {"number": 7, "url": "http://127.0.0.1/job/Team/job/app/7/"}
    executors = [{"idle": False, "currentExecutable": each} for each in (work, None)]
    answer = {"executors": [*executors, {"idle": True, "currentExecutable": None}]}
    get_json = Rest.get_json
    monkeypatch.setattr(
        Rest,
        "get_json",
        lambda rest, route, tree: (
            answer if route == "computer/linux/" else get_json(rest, route, tree)
        ),
    )
    assert said(admin.plan(), "node:linux") == {
        "running builds": "Team/app #7, of jobs that this login cannot see"
    }


class TestPruning:
    @pytest.fixture
    def owned(self, jenkins, either, request):
        slow = SLOW[getattr(request, "param", "freestyle")]
        entries = job("Team", folder()), job("Team/slow", slow), job("Team/idle", QUICK)
        either.declare(*entries, top=OWNER)
        either.converge()
        either.declare("- fact: nothing", top=OWNER)
        return either

    @pytest.mark.parametrize("owned", SLOW, indirect=True)
    def test_a_job_that_is_building_is_left_with_its_folder(self, jenkins, owned):
        with building(jenkins.ui, "Team/slow"):
            for run in (owned.plan(), owned.converge("--force")):
                assert run.changed == ["job:Team/idle"]
                assert run.having("skipped") == ["job:Team/slow", "job:Team"]
                assert "running builds: Team/slow #1" in run["job:Team/slow"]["warnings"][0]
        for run in (owned.plan(), owned.converge()):
            assert said(run, "job:Team/slow") == {"builds": "Team/slow #1"}
            assert run["job:Team"]["message"] == "pruned: it is no longer declared"
        assert not jenkins.ui.exists("Team")

    def test_an_older_build_that_still_runs_counts(self, jenkins, admin):
        admin.declare(job("app", SLOW["pipeline"]), top=OWNER)
        admin.converge()
        admin.declare("- fact: nothing", top=OWNER)
        with building(jenkins.ui, "app"):
            stop(jenkins.ui, "app", start(jenkins.ui, "app"))
            assert "running builds: app #1" in admin.converge()["job:app"]["warnings"][0]

    @pytest.mark.parametrize("owned", SLOW, indirect=True)
    def test_a_queued_build_counts(self, jenkins, owned):
        jenkins.ui.do("/quietDown")
        try:
            jenkins.ui.do("/job/Team/job/slow/build?delay=0sec")
            assert "queued builds" in owned.converge()["job:Team/slow"]["warnings"][0]
        finally:
            for entry in jenkins.ui.json("/queue")["items"]:
                jenkins.ui.do(f"/queue/cancelItem?id={entry['id']}")
            jenkins.ui.do("/cancelQuietDown")

    def test_a_build_that_starts_during_the_jobs_own_turn_counts(self, jenkins, owned, monkeypatch):
        keep = item.ItemResource.keep

        def then_build(resource, turn, path, *rest):
            keep(resource, turn, path, *rest)
            if path == "Team/slow":
                start(jenkins.ui, path)

        monkeypatch.setattr(item.ItemResource, "keep", then_build)
        assert owned.converge().having("skipped") == ["job:Team/slow", "job:Team"]
        stop(jenkins.ui, "Team/slow", 1)


KINDS = {"folder": folder(), "pipeline": pipeline(), "multibranch": multibranch(), "": project()}


@pytest.mark.parametrize("live", KINDS)
def test_an_entry_deletes_only_its_own_kind_of_item(jenkins, either, live):
    jenkins.ui.create("x", KINDS[live])
    entries = {kind: [job("x", xml, ensure="absent")] for kind, xml in KINDS.items()}
    for kind in filter(None, KINDS):
        entries[kind].append(f"- {{{kind}: x, ensure: absent}}")
    for entry in (entry for kind in KINDS if kind != live for entry in entries[kind]):
        either.declare(entry)
        assert "of the kind" in either.apply()["job:x"]["message"]
    assert either.plan().exit_status == 1 and jenkins.ui.exists("x")
    either.declare(entries[live][-1])
    assert either.converge().changed == ["job:x"]


def test_the_xml_file_of_an_absent_job_may_be_gone(team, admin):
    admin.declare(job("Team/app", config_file="gone.xml", ensure="absent"))
    assert admin.converge().changed == ["job:Team/app"]


def test_an_item_that_is_replaced_during_the_run_is_not_hit(jenkins, admin, monkeypatch):
    jenkins.ui.create("x", pipeline())
    holdings = item.holdings

    def then_replace(*arguments):
        monkeypatch.undo()
        jenkins.ui.delete("x")
        jenkins.ui.create("x", folder())
        return holdings(*arguments)

    monkeypatch.setattr(item, "holdings", then_replace)
    admin.declare("- {pipeline: x, ensure: absent}")
    assert "of the kind 'folder'" in admin.apply()["job:x"]["message"]
    assert jenkins.ui.exists("x")


@pytest.mark.parametrize(
    ("ref", "wrong", "right"),
    [
        ("view:x", {"regex": "a"}, {"config": MY_VIEW}),
        ("view:x", {"config": LIST_VIEW}, {}),
        ("node:x", {"config": "<org.example.CloudAgent/>"}, {"remote_directory": "/srv"}),
        ("credentials:x", {"kind": "username_password"}, {"kind": "secret_text"}),
        ("credentials:x", {"kind": "usernamePassword"}, {"kind": "StringCredentialsImpl"}),
    ],
)
def test_a_declared_kind_holds_for_the_other_types(admin, ref, wrong, right):
    admin.settle(
        "- " + json.dumps({"view": "x", "config": MY_VIEW}),
        "- {node: x, remote_directory: /srv}",
        "- {credentials: x, kind: secret_text, secret: marked}",
    )
    entry = {ref.partition(":")[0]: "x", "ensure": "absent"}
    admin.declare("- " + json.dumps(entry | wrong))
    for run in (admin.plan(), admin.apply()):
        assert run.exit_status == 1 and "of the kind" in run[ref]["message"], run
    admin.declare("- " + json.dumps(entry | right))
    assert admin.converge().changed == [ref]


SINCE = {
    "a build": (lambda ui: ui.build("Team/app"), "builds: Team/app #1 to #2"),
    "a sixth item": (lambda ui: ui.create("Team/z", QUICK), "items: Team/z"),
    "a credential": (lambda ui: add_credential(ui, "new"), "credentials: Team/new"),
    "a view": (lambda ui: ui.do("/job/Team/createView?name=V", LIST_VIEW), "views: Team/V"),
}


class TestSavedPlan:
    @pytest.fixture
    def saved(self, team, admin):
        for name in "bcdef":
            team.create(f"Team/{name}", QUICK)
        admin.declare("- {folder: Team, ensure: absent, force: true}")
        admin.plan("--out", admin.root / "plan.json")
        return admin.root / "plan.json"

    @pytest.mark.parametrize("new", SINCE)
    def test_what_came_since_the_plan_stops_it(self, team, admin, saved, new):
        make, words = SINCE[new]
        make(team)
        assert f"job:Team would now also delete {words}" in admin.apply("--plan", saved).stderr
        assert team.exists("Team")

    @pytest.mark.parametrize("new", SINCE)
    def test_what_comes_during_the_apply_stops_the_delete(
        self, team, admin, saved, new, monkeypatch
    ):
        make, words = SINCE[new]
        converge = saved_plan.converge

        def after_the_check(*arguments, planning, **options):
            if not planning:
                make(team)
            return converge(*arguments, planning=planning, **options)

        monkeypatch.setattr(saved_plan, "converge", after_the_check)
        assert words in admin.apply("--plan", saved)["job:Team"]["message"]
        assert team.exists("Team")

    def test_an_edit_inside_the_folder_stops_it(self, team, admin, saved):
        team.edit("Team/f", "one", "two")
        assert "has changed" in admin.apply("--plan", saved).stderr
        assert team.exists("Team")

    def test_it_is_applied_by_another_login_and_in_other_words(
        self, team, seeder, saved, monkeypatch
    ):
        monkeypatch.setattr("jenkins_cm.resources.losses.MOST_NAMED", 2)
        assert seeder.cli("apply", "--plan", saved).exit_status == 0, seeder.runs
        assert not team.exists("Team")

    def test_a_build_that_ends_does_not_stop_it(self, jenkins, admin):
        jenkins.ui.create("app", SLOW["freestyle"])
        admin.declare(job("app", ensure="absent"))
        with building(jenkins.ui, "app"):
            admin.plan("--out", admin.root / "plan.json")
        admin.converge("--plan", admin.root / "plan.json")

    @pytest.mark.parametrize(
        "entry",
        [
            "{view: x, description: %s}",
            "{node: x, remote_directory: /%s}",
            "{user: x, full_name: %s}",
            "{credentials: x, kind: secret_text, secret: marked, description: %s}",
        ],
    )
    def test_an_edit_to_any_doomed_resource_stops_it(self, admin, entry):
        absent, saved = f"- {entry.partition(',')[0]}, ensure: absent}}", admin.root / "plan.json"
        admin.settle("- " + entry % "one")
        admin.declare(absent)
        admin.plan("--out", saved)
        admin.settle("- " + entry % "two")
        admin.declare(absent)
        assert "has changed" in admin.apply("--plan", saved).stderr
        admin.plan("--out", saved)
        admin.forget_state()
        assert len(admin.converge("--plan", saved).changed) == 1
