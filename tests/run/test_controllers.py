import pytest

from jenkins_cm.sandbox import Sandbox

THREE = """
controllers:
  a: {vars: {size: 1}}
  b: {vars: {size: 2}}
  c:
vars: {size: 0}
"""
FACT = "- fact: mark\n  value: !template '{{ controller.name }}'"
REGISTER = "- exec: x\n  command: !template 'echo {{ controller.name }}'\n  register: mark"


def marks_of(delegate, part=""):
    """An entry that writes each controller's `mark` to the file `seen`, or - if it has none."""
    facts = [f"controllers['{name}'].facts" for name in dict.fromkeys([*"abc", delegate])]
    text = "".join(f"{{{{ {each}.mark{part} if 'mark' in {each} else '-' }}}}" for each in facts)
    return f'- {{file: seen, run_once: true, content: !template "{text}"}}'


@pytest.mark.parametrize(
    ("attributes", "delegate", "marks"),
    [
        ([], "c", "abc"),
        (["delegate_to: c"], "c", "abc"),
        (["delegate_to: db"], "db", "abc-"),
        (["run_once: true"], "c", "aaa"),
        (["run_once: true", "delegate_to: c"], "c", "aaa"),
        (["run_once: true", "delegate_to: db"], "db", "aaa-"),
        (["delegate_to: b", "delegate_facts: true"], "b", "-c-"),
        (["delegate_to: b", "delegate_facts: true", "run_once: true"], "b", "-a-"),
        (["delegate_to: db", "delegate_facts: true", "run_once: true"], "db", "---a"),
        (["only_on: [b, c]", "run_once: true"], "c", "bbb"),
        (["only_on: b"], "c", "-b-"),
        (
            [
                "for_each: [b, db]",
                "delegate_to: !template '{{ item }}'",
                "delegate_facts: true",
                "run_once: true",
            ],
            "db",
            "-a-a",
        ),
        (["for_each: [b, db]", "delegate_to: !template '{{ item }}'"], "db", "abc-"),
    ],
)
def test_where_facts_go(local, attributes, delegate, marks):
    for setter, part in ((FACT, ""), (REGISTER, ".stdout")):
        local.write("seen", "")
        local.declare("\n  ".join([setter, *attributes]), marks_of(delegate, part), top=THREE)
        local.converge()
        assert local.read("seen") == marks


@pytest.mark.parametrize(
    ("attributes", "delegate", "marks"),
    [
        ([], "c", "vvv"),
        (["delegate_to: b"], "b", "-v-"),
        (["delegate_to: b", "run_once: true"], "b", "-v-"),
        (["for_each: [c, db]", "delegate_to: !template '{{ item }}'"], "db", "--vv"),
    ],
)
def test_where_included_variables_go(local, attributes, delegate, marks):
    local.write("v.yaml", "mark: v")
    entry = "\n  ".join(["- include_vars: v.yaml", *attributes])
    local.declare(entry, marks_of(delegate), top=THREE)
    local.converge()
    assert local.read("seen") == marks


def test_run_once_gives_its_facts_to_the_selected_controllers_only(local):
    local.declare(FACT + "\n  run_once: true", marks_of("c"), top=THREE)
    local.converge("--limit", "b,c")
    assert local.read("seen") == "-bb"


def test_the_precedence_of_variables(local):
    local.write("v.yaml", "size: 7")
    local.declare(
        "- {include_vars: v.yaml, only_on: b}",
        "- {file: !template '{{ controller.name }}', content: !template '{{ size }}'}",
        top=THREE,
    )
    local.converge()
    assert [local.read(name) for name in "abc"] == ["1", "7", "0"]
    local.converge("--var", "size=09")
    assert [local.read(name) for name in "abc"] == ["09"] * 3


def test_a_fact_is_set_before_it_is_read_wherever_it_stands(local):
    local.declare("- {file: out, content: !fact late}\n- {fact: late, value: 1.10}")
    local.converge("--parallel", 4)
    assert local.read("out") == "1.10"


def test_when_skips_a_resource_but_not_its_dependents(local):
    local.declare(
        """
        - {file: out, content: big, when: size > 1}
        - {file: out, content: small, when: size <= 1}
        - {exec: touch after, require: 'file:out'}
        """,
        top="vars: {size: 2}",
    )
    local.converge()
    assert (local.read("out"), local.exists("after")) == ("big", True)


def test_a_loop_over_a_mapping_gives_key_and_value(local):
    local.declare("""
        - file: !template "{{ item.key }}"
          content: !template "{{ item.value.text }}"
          for_each: {one: {text: !command [echo, late]}, two: {text: 2}}
          when: item.key != 'two'
    """)
    assert local.converge().changed == ["file:one"]
    assert local.read("one") == "late"


def test_controllers_run_side_by_side(local):
    local.declare(
        """
        - exec: meet
          timeout: 30
          command: !template "touch {{ controller.name }}; until ls a b c; do sleep 0.01; done"
        """,
        top=THREE,
    )
    assert [each["controller"] for each in local.converge().document["resources"]] == list("abc")


def test_one_file_declared_alike_is_managed_once_and_refreshes_each_controller(local):
    local.declare(
        """
        - {file: shared, content: !command [date, +%N], notify: 'exec:react'}
        - {exec: react, refreshonly: true, command: !template "echo {{ controller.name }} >> log"}
        """,
        top=THREE,
    )
    assert local.plan().changed == ["file:shared", *["exec:react"] * 3]
    run = local.converge("--limit", "a,b")
    assert (run["file:shared"]["controller"], sorted(local.read("log").split())) == (
        "a",
        ["a", "b"],
    )
    local.converge("--tags", "exec")
    assert sorted(local.read("log").split()) == ["a", "b", "c"]


def test_one_file_declared_differently_is_a_failure(local):
    local.declare("- {file: shared, content: !template '{{ size }}'}", top=THREE)
    run = local.apply()
    assert run.exit_status == 1
    assert "it is declared differently for" in run.stdout


def test_what_runs_once_hears_of_a_change_on_any_controller(local):
    local.declare(
        """
        - {file: !template '{{ controller.name }}', content: x, notify: 'exec:react'}
        - {exec: react, refreshonly: true, run_once: true, command: echo x >> log}
        """,
        top=THREE,
    )
    local.converge()
    local.write("c", "edited")
    local.converge()
    local.assert_quiet()
    assert local.read("log") == "x\nx\n"


def test_a_controller_that_is_down_fails_alone(local, tmp_path):
    with Sandbox(tmp_path / "down") as down:
        dead = down.url
    with Sandbox(tmp_path / "up") as up:
        top = f"controllers: {{down: {{url: '{dead}'}}, up: {{url: '{up.url}'}}}}"
        local.declare("- num_executors: 5", top=top)
        run = local.apply()
    assert run.exit_status == 1
    assert {each["controller"]: each["status"] for each in run.document["resources"]} == {
        "down": "failed",
        "up": "changed",
    }


def test_a_delegate_is_written_to_once(local, tmp_path):
    with Sandbox(tmp_path / "a") as a, Sandbox(tmp_path / "b") as b:
        top = f"controllers: {{a: {{url: '{a.url}'}}, b: {{url: '{b.url}'}}}}"
        local.declare("- {num_executors: 5, delegate_to: b}", top=top)
        local.converge()
        assert (len(a.requests), len(b.writes)) == (0, 1)


def test_built_in_facts_are_read_only_when_used(local, tmp_path):
    with Sandbox(tmp_path / "home", version="2.500") as sandbox:
        local.env["JENKINS_URL"] = sandbox.url
        local.declare(
            "- {file: out, content: !template '{{ controller.name }} {{ facts | list }}'}"
        )
        local.converge()
        assert not sandbox.requests
        local.declare("""
            - file: out
              content: !join
                - !fact version
                - !template " {{ facts.url }} {{ 'git' in facts.plugins }}"
        """)
        local.converge()
        assert local.read("out") == f"2.500 {sandbox.url} true"


def test_a_command_that_runs_once_keeps_its_place_on_every_controller(local):
    local.declare(
        """
        - {exec: clone, command: "sleep .1; printf hi > made", run_once: true}
        - {file: !template "{{ controller.name }}", content: !file made}
        - {exec: work, command: !template "sleep .{{ size }}; echo work >> log"}
        - {exec: announce, command: echo done >> log, run_once: true}
        """,
        top=THREE,
    )
    assert local.plan().having("failed") == []
    local.converge()
    assert [local.read(name) for name in "abc"] == ["hi"] * 3
    assert local.read("log").split() == ["work", "work", "work", "done"]


def test_a_reference_to_a_single_resource_holds_under_a_limit_that_leaves_it_out(local):
    local.declare(
        "- {num_executors: 1, only_on: a}", "- {exec: 'true', require: num_executors}", top=THREE
    )
    assert local.converge("--limit", "b").changed == ["exec:true"]


def test_a_tag_of_another_controller_may_be_skipped_but_not_asked_for(local):
    local.declare("- {exec: 'false', only_on: a, tags: slow}", "- {exec: 'true'}", top=THREE)
    assert local.converge("--limit", "b", "--skip-tags", "slow").changed == ["exec:true"]
    assert local.apply("--limit", "b", "--tags", "slow").exit_status == 1
    assert local.apply("--limit", "b", "--skip-tags", "slwo").exit_status == 1


def test_a_controller_that_cannot_be_used_is_explained_once(local):
    local.declare("- {num_executors: 1}", "- {folder: A}")
    assert local.cli("apply", local.manifest).stdout.count("No controller is named") == 1
