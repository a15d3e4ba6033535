import os
import threading

import pytest

import jenkins_cm

# Prints the number of the attempt, and exits with STATUS.
COUNTING = "echo x >> tries; wc -l < tries | tr -d ' '; exit $STATUS"
THIRD = "until: result.stdout == '3'"
NEVER = "until: false"


@pytest.mark.parametrize(
    ("status", "attributes", "attempts", "outcome"),
    [
        (0, [], 1, "changed"),
        (1, [], 1, "failed"),
        (2, ["returns: [0, 2]"], 1, "changed"),
        (0, ["changed_when: false"], 1, "unchanged"),
        (0, ["changed_when: No"], 1, "unchanged"),
        (0, ["changed_when: [result.rc == 0, result.stdout == '2']"], 1, "unchanged"),
        (0, ["changed_when: \"{{ '1' in result.stdout_lines }}\""], 1, "changed"),
        (1, ["failed_when: false"], 1, "changed"),
        (0, ["failed_when: result.rc == 0"], 1, "failed"),
        (1, ["retries: 2"], 3, "failed"),
        (0, ["retries: 2"], 1, "changed"),
        (0, ["retries: 5", "failed_when: result.attempts < 2"], 2, "changed"),
        (0, [THIRD], 3, "changed"),
        (0, [THIRD, "retries: 2"], 3, "changed"),
        (0, [THIRD, "retries: 1"], 2, "failed"),
        (0, [THIRD, "changed_when: false"], 3, "unchanged"),
        (0, [THIRD, "changed_when: result.attempts < 3"], 3, "unchanged"),
        (0, [THIRD, "failed_when: true"], 3, "failed"),
        (1, [THIRD], 3, "failed"),
        (1, [THIRD, "failed_when: false"], 3, "changed"),
        (0, [NEVER], 4, "failed"),
        (0, [NEVER, "retries: 0"], 1, "failed"),
        (0, [NEVER, "changed_when: false"], 4, "failed"),
        (0, [NEVER, "failed_when: false"], 4, "changed"),
        (0, [NEVER, "failed_when: false", "changed_when: false"], 4, "unchanged"),
        (0, [NEVER, "failed_when: result.attempts == 4"], 4, "failed"),
        (1, ["until: not result.failed", "failed_when: result.attempts < 2"], 2, "changed"),
        (0, ["register: r", "until: r.attempts == 2"], 2, "changed"),
    ],
)
def test_conditions_decide_the_result(local, status, attributes, attempts, outcome):
    fixed = [f"command: {COUNTING}", f"env: {{STATUS: {status}}}", "delay: 0", "notify: exec:true"]
    local.declare(
        "\n  ".join(["- exec: probe", *fixed, *attributes]), "- {exec: 'true', refreshonly: true}"
    )
    run = local.apply()
    assert (len(local.read("tries").split()), run["exec:probe"]["status"]) == (attempts, outcome)
    assert run["exec:true"]["refreshed"] is (outcome == "changed")


def test_attempts_are_delay_apart_with_no_wait_after_the_last(local):
    waits = []

    class Recording(threading.Event):
        def wait(self, timeout=None):
            waits.append(timeout)
            return False

    local.declare("- {exec: 'false', retries: 2, delay: 1.5m}")
    jenkins_cm.apply(local.manifest, stop=Recording(), state_dir=local.state)
    assert waits == [90, 90]


def test_register_keeps_the_result(local):
    local.declare("""
        - exec: printf 'a\\nb\\n'; echo e >&2; exit 3
          failed_when: false
          register: r
        - file: out
          when: r.changed and not r.failed
          content: !template "{{ r.rc }} {{ r.stdout_lines }} {{ r.stderr }} {{ r.attempts }}"
    """)
    local.converge()
    assert local.read("out") == '3 ["a", "b"] e 1'


def test_a_loop_registers_every_result(local):
    local.declare("""
        - {exec: each, command: [echo, !template "{{ item }}"], for_each: [a, b], register: r}
        - {file: out, content: !template "{{ r.results | map(attribute='stdout') | join }}"}
    """)
    assert local.converge().changed == ["exec:each[a]", "exec:each[b]", "file:out"]
    assert local.read("out") == "ab"


def test_a_command_that_did_not_run_is_registered_as_skipped(local):
    local.declare("""
        - {exec: a, command: 'true', unless: 'true', register: a}
        - {exec: b, command: 'true', when: false, register: b}
        - {file: out, when: a.skipped and b.skipped and not a.changed}
    """)
    assert local.converge().changed == ["file:out"]


def test_a_timeout_ends_the_whole_process_group(local):
    local.declare("""
        - exec: hang
          command: (trap '' TERM; sleep 600) & echo $! > child; wait
          timeout: 0.5
    """)
    assert local.apply()["exec:hang"]["message"] == "timed out after 0.5 s"
    state = os.popen(f"ps -o stat= -p {int(local.read('child'))}").read().strip()
    assert state[:1] in ("", "Z")


def test_a_daemon_does_not_hold_the_run_up(local):
    local.declare("- exec: sleep 600 & echo $! > child")
    local.converge()
    os.kill(int(local.read("child")), 9)


@pytest.mark.parametrize(
    ("guard", "runs"),
    [
        ("creates: jenkins.yaml", False),
        ("creates: [jenkins.yaml, other]", True),
        ("unless: 'true'", False),
        ("unless: [test, -e, other]", True),
        ("onlyif: 'false'", False),
        ("onlyif: test -e jenkins.yaml", True),
    ],
)
def test_guards(local, guard, runs):
    local.declare(f"- {{exec: touch ran, {guard}}}")
    assert local.plan().exit_status == (2 if runs else 0)
    assert not local.exists("ran")
    local.converge()
    assert local.exists("ran") is runs


def test_a_command_that_never_counts_as_a_change_leaves_a_plan_quiet(local):
    local.declare("- {exec: touch ran, changed_when: false}")
    assert local.plan().exit_status == 0
    assert not local.exists("ran")


@pytest.mark.parametrize(("login", "seen"), [("false", "|"), ("true", "ann|s3cret-token")])
def test_a_command_gets_the_url_and_only_on_request_the_login(local, login, seen):
    local.env |= {
        "JENKINS_URL": "http://127.0.0.1:1/ci",
        "JENKINS_USER_ID": "ann",
        "JENKINS_API_TOKEN": "s3cret-token",
    }
    local.declare(f"""
        - exec: printf '%s|%s|%s' "$JENKINS_URL" "$JENKINS_USER_ID" "$JENKINS_API_TOKEN" > out
          login: {login}
    """)
    local.converge()
    assert local.read("out") == f"http://127.0.0.1:1/ci|{seen}"


def test_a_missing_program_fails_by_name(local):
    local.declare("- {exec: x, command: [no-such-program]}")
    assert "no-such-program: No such file" in local.apply()["exec:x"]["message"]


def test_failed_when_reports_the_status_that_returns_allows(local):
    local.declare("- {exec: exit 3, returns: 3, failed_when: true}")
    assert local.apply()["exec:exit 3"]["message"] == "failed_when is true (exit status 3)"


@pytest.mark.parametrize(
    "entry",
    [
        "{exec: b, command: !fact r.stdout, changed_when: false}",
        "{exec: b, command: !fact r.stdout, creates: jenkins.yaml}",
        "{exec: b, command: !fact r.stdout, refreshonly: true}",
        "{build: app, parameters: {A: !fact r.stdout}}",
    ],
)
def test_an_unknown_value_is_no_difference_in_what_will_not_change(local, entry):
    local.declare("- {exec: echo true, register: r, changed_when: false}", f"- {entry}")
    plan = local.plan("--sandbox")
    assert (plan.exit_status, plan.changed) == (0, [])
    assert local.converge("--sandbox").changed == []


def test_a_plan_skips_what_reads_a_result_that_noop_withholds(local):
    local.declare(
        "- {exec: date, register: r, noop: true}",
        "- {file: a, content: !fact r.stdout}",
        "- {file: b, require: 'file:a'}",
    )
    assert local.plan().having("skipped") == ["file:a", "file:b"]
    assert local.converge().having("skipped") == ["exec:date", "file:a", "file:b"]
