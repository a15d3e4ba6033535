"""What reverse proxies do: limit bodies, block the script console, strip and rewrite."""

from contextlib import ExitStack

import pytest

from tests.contract.controller.nginx import nginx

PROJECT = "<project><description>{}</description></project>"
JOB = "- {job: app, config: '<project><description>mine</description></project>'}"
BLOCKS = {
    "forbidden": "return 403;",
    "not found": "return 404;",
    "method not allowed": "return 405;",
    "own login": "add_header WWW-Authenticate 'Basic realm=\"ops\"' always; return 401;",
    "sign-on": "return 302 https://sso.example.org/in;",
    "block page": "default_type text/html; return 200 '<html>Request rejected</html>';",
    "hang up": "return 444;",
    "tiny limit": "client_max_body_size 100; proxy_pass http://inner;",
}


@pytest.fixture
def behind(workspace, jenkins, tmp_path):
    """Puts an nginx with these directives between the workspace and its controller."""
    with ExitStack() as stack:

        def start(directives="", prefix=""):
            proxy = nginx(tmp_path / "nginx", jenkins.url, directives, prefix)
            workspace.env["JENKINS_URL"] = stack.enter_context(proxy)

        yield start


def large(lines, mark=""):
    """Text that grows threefold in JSON, and has all that a form escapes."""
    return "".join(f"Привет, мир {number}{mark} a+b=c; 100%\n" for number in range(lines))


def test_a_job_that_fits_the_limit_is_made_and_updated_with_its_neighbours(
    workspace, jenkins, behind
):
    behind()  # nginx's own limit is 1 MiB.
    for mark in ("", "!"):
        workspace.write("big.xml", PROJECT.format(large(18_000, mark)))
        assert "job:big" in workspace.settle(JOB, "- {job: big, config_file: big.xml}").changed
        assert jenkins.ui.json("/job/big")["description"] == large(18_000, mark)


def test_a_job_past_the_limit_fails_alone_and_names_the_proxy(workspace, jenkins, behind):
    behind("client_max_body_size 100k;")
    workspace.write("big.xml", PROJECT.format(large(4_000)))
    workspace.declare(
        JOB, "- {job: big, config_file: big.xml}", "- {job: last, config: <project/>}"
    )
    run = workspace.apply("--parallel", "1")
    assert (run.changed, run.having("failed")) == (["job:app", "job:last"], ["job:big"]), run
    assert "too many for the proxy" in run["job:big"]["message"]
    assert not jenkins.ui.exists("big")


def test_the_bridge_reads_and_writes_through_a_limit_below_its_own_size(workspace, jenkins, behind):
    behind("client_max_body_size 16k;")
    jenkins.restart()  # It forgets the bridge.
    workspace.write("message.txt", large(1_000))
    workspace.settle("- {user: bob, description: !file message.txt}")
    assert jenkins.ui.json("/user/bob")["description"].strip() == large(1_000).strip()


@pytest.mark.parametrize("block", BLOCKS.values(), ids=BLOCKS)
def test_a_blocked_console_is_named_and_jobs_and_views_still_work(
    workspace, jenkins, behind, block
):
    behind(f"location ~ /scriptText {{ {block} }}")
    workspace.settle(JOB, "- {view: Apps, jobs: [app]}")
    assert "mine" in jenkins.ui.config("app")
    workspace.declare("- user: bob")
    for run in (workspace.plan(), workspace.cli("doctor", workspace.manifest)):
        assert run.exit_status == 1, run
        assert "/scriptText" in run.output, run
        assert "Overall/Administer" not in run.output, run


@pytest.mark.parametrize("directives", ["", "proxy_hide_header X-Jenkins;"])
def test_a_login_that_lacks_administer_is_not_blamed_on_the_proxy(workspace, behind, directives):
    behind(directives)
    workspace.log_in("seeder", ["Overall/Read"]).declare("- user: bob")
    assert "is missing the Overall/Administer" in workspace.plan()["user:bob"]["message"]


@pytest.mark.parametrize("open_to_read", [False, True])
def test_a_stripped_login_is_named(workspace, jenkins, behind, open_to_read):
    if open_to_read:
        workspace.settle(
            "- {authorization_strategy: loggedInUsersCanDoAnything, "
            "arguments: {allowAnonymousRead: true}}"
        )
    behind('proxy_set_header Authorization "";')
    workspace.declare(JOB, "- user: bob")
    run = workspace.apply()
    for ref in ("job:app", "user:bob"):
        assert "let the Authorization header through" in run[ref]["message"], run


def test_a_proxy_with_a_login_of_its_own_is_named(workspace, behind):
    behind(BLOCKS["own login"])
    workspace.declare(JOB)
    assert "asks for a login of its own" in workspace.plan()["job:app"]["message"]


def test_rewritten_answers_are_named_and_never_written_back(workspace, jenkins, behind):
    jenkins.ui.create("app", PROJECT.format("see http://inner/docs"))
    behind("sub_filter_types *; sub_filter_once off; sub_filter http://inner http://outer;")
    workspace.declare("- {job: app, enable: false}")
    assert "rewrites the text" in workspace.apply()["job:app"]["message"]
    assert "http://inner/docs" in jenkins.ui.config("app")


@pytest.mark.parametrize(
    ("directives", "prefix"),
    [
        ("proxy_redirect off;", "/ci"),
        ("proxy_redirect ~^(?:http://[^/]+)?(/.*) https://jenkins.internal$1;", ""),
        ("proxy_hide_header X-Jenkins; proxy_hide_header X-Jenkins-Session;", ""),
    ],
    ids=["path", "host", "headers"],
)
def test_writes_that_end_in_a_foreign_redirect_are_reported_done(
    workspace, jenkins, behind, directives, prefix
):
    jenkins.ui.create("old", PROJECT.format("mine"))
    behind(directives, prefix)
    things = [
        "view: Apps",
        "node: agent, remote_directory: /srv",
        "credentials: key, kind: secret_text, secret: hush",
    ]
    workspace.settle("- {job: old, enable: false}", *(f"- {{{thing}}}" for thing in things))
    assert "<disabled>true" in jenkins.ui.config("old")
    workspace.settle("- folder: Team", "- {job: Team/new, renamed_from: old}")
    assert (jenkins.ui.exists("old"), jenkins.ui.exists("Team/new")) == (False, True)
    names = [thing.partition(",")[0] for thing in [*things, "job: Team/new", "folder: Team"]]
    run = workspace.settle(*(f"- {{{name}, ensure: absent}}" for name in names))
    assert len(run.changed) == len(names), run
