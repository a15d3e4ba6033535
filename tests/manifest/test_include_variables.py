"""An include with variables, and a loop over a product."""

import pytest

from jenkins_cm.manifest import document

TEAM = """
    resources:
      - file: !template "{{ team }}.txt"
        content: !template "{{ size }}"
"""


def test_a_file_is_included_once_for_each_set_of_variables(local):
    local.write("team.yaml", TEAM)
    local.write(
        "jenkins.yaml",
        """
        include:
          - {file: team.yaml, vars: {team: web, size: 1.10}}
          - {file: "t*.yaml", vars: {team: db, size: !template "{{ team }}-{{ 1 + 1 }}"}}
        vars: {team: outer}
        """,
    )
    assert local.converge().changed == ["file:web.txt", "file:db.txt"]
    assert (local.read("web.txt"), local.read("db.txt")) == ("1.10", "outer-2")


LEVELS = ["own", "top", "controller", "outer", "inner", "flag", "fact"]


@pytest.mark.parametrize("highest", LEVELS)
def test_which_variable_wins(local, highest):
    given = LEVELS[: LEVELS.index(highest) + 1]
    size = {level: f"size: {level}" if level in given else "other: x" for level in LEVELS}
    local.write("team.yaml", f"    vars: {{{size['own']}}}{TEAM}")
    local.write("outer.yaml", f"include: {{file: team.yaml, vars: {{{size['inner']}}}}}")
    local.write("fact.yaml", f"resources: [{'{fact: size, value: fact}' * ('fact' in given)}]")
    local.write(
        "jenkins.yaml",
        f"""
        controller: {{vars: {{{size["controller"]}}}}}
        vars: {{{size["top"]}}}
        include: [fact.yaml, {{file: outer.yaml, vars: {{team: web, {size["outer"]}}}}}]
        """,
    )
    local.converge(*["--var", "size=flag"] * ("flag" in given))
    assert local.read("web.txt") == highest


def test_the_variables_reach_conditions_defaults_and_further_includes_and_no_further(local):
    local.write("web.yaml", "resources: [{file: web, content: !template '{{ title }}'}]")
    local.write("db.yaml", "resources: [{file: db, content: !template '{{ title }}'}]")
    local.write(
        "team.yaml",
        """
        vars: {title: !template "Team {{ team }}"}
        include: !template "{{ team }}.yaml"
        resources:
          - {file: only-web, content: x, when: team == 'web'}
          - exec: !template "echo {{ team }}"
            when: ready and team
            changed_when: team == 'db'
          - {file: shared, content: the same for all}
        """,
    )
    local.write("first.yaml", "resources: [{fact: ready, value: true}]")
    local.declare(
        "- {file: outside, content: !template '{{ team is defined or title is defined }}'}",
        top="include: [first.yaml, {file: team.yaml, vars: {team: web}},"
        " {file: team.yaml, vars: {team: db}}]",
    )
    assert local.cli("validate", local.manifest).exit_status == 0
    run = local.converge()
    assert [ref for ref in run.changed if ref.startswith("exec")] == ["exec:echo db"]
    assert (run.changed.count("file:shared"), run.having("skipped")) == (1, ["file:only-web"])
    assert [local.read(name) for name in ("web", "db", "outside")] == [
        "Team web",
        "Team db",
        "false",
    ]


def test_a_variable_stays_deferred_and_secret(local):
    local.write("teams/team.yaml", TEAM)
    local.declare(
        "- {file: made, content: hunter2-hunter2}",
        top="include: {file: teams/team.yaml, vars: {team: web, size: !secret [!file made]}}",
    )
    local.write("teams/web.txt", "old")
    local.converge()
    assert local.read("teams/web.txt") == "hunter2-hunter2"
    assert "hunter2" not in str(local.runs[-1]["file:web.txt"])


def test_the_includes_may_come_from_a_variable(local):
    local.write("team.yaml", TEAM)
    local.write(
        "jenkins.yaml",
        """
        vars:
          teams: [{file: team.yaml, vars: {team: a, size: !command [echo, big]}}]
        include: !template "{{ teams }}"
        """,
    )
    local.converge()
    assert local.read("a.txt") == "big"


def test_includes_that_multiply_meet_a_limit(local, monkeypatch):
    monkeypatch.setattr(document, "MAX_BOUND_FILES", 50)
    for level in range(12):
        twice = [f"{{file: {level + 1}.yaml, vars: {{n: {n}}}}}" for n in (1, 2)]
        local.write(f"{level}.yaml", f"include: [{', '.join(twice)}]")
    local.write("12.yaml", "resources: []")
    assert "past the limit of 50 files" in local.cli("validate", local.root / "0.yaml").stderr


def test_a_product_gives_each_combination_under_a_label_of_its_own(local):
    local.declare(
        """
        - exec: test
          command: !template "echo {{ item.name }} {{ item.jdk + 1 }} {{ item.db.value }} >> log"
          for_each: !product
            name: [linux, mac]
            jdk: !template "{{ jdks }}"
            db: {pg: 1.10}
        - {exec: never, for_each: !product {a: [1], b: []}}
        """,
        top="vars: {jdks: [17, 21]}",
    )
    assert local.converge().changed == [
        f"exec:test[{name}/{jdk}/pg]" for name in ("linux", "mac") for jdk in (17, 21)
    ]
    assert local.read("log").splitlines()[:2] == ["linux 18 1.10", "linux 22 1.10"]
    assert local.converge("--target", "exec:test[mac/17/pg]").changed == ["exec:test[mac/17/pg]"]


def test_a_product_may_be_filtered_or_come_from_a_variable(local):
    local.declare(
        """
        - file: !template "{{ item.a }}{{ item.b }}"
          for_each: !product [!template "{{ axes }}"]
          when: item.a != 'x' or item.b != 1
        - file: !template "only-{{ item.a }}"
          for_each: !template "{{ matrix | selectattr('b', 'eq', 2) }}"
        - file: !template "{{ item.key }}"
          for_each: {product: {a: [1]}}
        """,
        top="vars: {axes: {a: [x, y], b: [1, 2]}, matrix: !product {a: [p], b: [1, 2]}}",
    )
    changed = [ref.removeprefix("file:") for ref in local.converge().changed]
    assert changed == ["x2", "y1", "y2", "only-p", "product"]
