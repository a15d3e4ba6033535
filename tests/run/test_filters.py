import pytest

NOTIFIED = "- {exec: react, command: echo x >> log, refreshonly: true, tags: foo}"
EXPANDING = {
    "recurse": "- {file: out, source: src, recurse: true, tags: foo, notify: 'exec:react'}",
    "for_each": """
        - file: !template "out/{{ item }}"
          source: !template "src/{{ item }}"
          for_each: [a, deep/b]
          tags: foo
          notify: exec:react
    """,
    "concat": """
        - {concat: out, tags: foo, notify: 'exec:react'}
        - {fragment: a, target: out, source: src/a}
        - {fragment: b, target: out, source: src/deep/b}
    """,
    "fragment": """
        - {concat: out}
        - {fragment: a, target: out, source: src/a}
        - {fragment: b, target: out, source: src/deep/b, tags: foo, notify: 'exec:react'}
    """,
}


@pytest.mark.parametrize("kind", EXPANDING)
def test_a_tag_reaches_all_that_a_resource_expands_to(local, kind):
    local.write("src/a", "a")
    local.write("src/deep/b", "b")
    local.declare(EXPANDING[kind], NOTIFIED, "- {file: untagged, content: x}")
    local.converge("--tags", "foo")
    local.write("src/deep/b", "B")
    assert local.converge("--tags", "foo").refreshed == ["exec:react"]
    assert local.converge("--tags", "foo").changed == []
    assert local.read("log") == "x\nx\n"
    assert not local.exists("untagged")


def test_order_and_failure_hold_through_what_is_left_out(local):
    local.declare("""
        - {exec: c, command: echo c >> log, tags: t, require: 'exec:b'}
        - {exec: b, command: echo b >> log, require: 'exec:a'}
        - {exec: a, command: 'echo a >> log; test ! -e broken', tags: t}
    """)
    local.converge("--tags", "t")
    local.write("broken", "")
    assert local.apply("--tags", "t")["exec:c"]["status"] == "skipped"
    assert local.read("log").split() == ["a", "c", "a"]


@pytest.mark.parametrize(
    ("flags", "changed"),
    [
        (["--tags", "file"], ["file:a", "file:b"]),
        (["--tags", "x,y"], ["file:a", "file:b"]),
        (["--tags", "file", "--skip-tags", "y"], ["file:a"]),
        (["--target", "file:./b", "--target", "exec:true"], ["file:b", "exec:true"]),
    ],
)
def test_selection(local, flags, changed):
    local.declare("- {file: a, tags: x}\n- {file: b, tags: [y]}\n- exec: 'true'")
    assert local.converge(*flags).changed == changed


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--tags", "webb"], "no resource has the tag 'webb'; did you mean 'web'?"),
        (["--tags", "web,other"], "no resource has the tag 'other'"),
        (["--skip-tags", "db"], "--skip-tags: no resource has the tag 'db'"),
        (["--target", "file:confg"], "did you mean 'file:config'?"),
        (["--tags", "web", "--skip-tags", "file"], "match no resource"),
        (["--limit", "prod"], "no controller is named 'prod'"),
        (["--tags", ""], "the value is empty"),
    ],
)
def test_a_filter_that_matches_nothing_is_an_error(local, flags, message):
    local.declare("- {file: config, tags: web}")
    run = local.apply(*flags)
    assert run.exit_status == 1
    assert message in run.stderr
    assert not local.exists("config")


def test_a_filter_never_leaves_a_fragment_or_a_needed_fact_out(local):
    local.declare("""
        - {fact: who, value: world}
        - {concat: out, tags: t}
        - {fragment: a, target: out, content: 'hello ', tags: slow}
        - {fragment: b, target: out, content: !fact who}
    """)
    local.converge("--tags", "t", "--skip-tags", "slow")
    assert local.read("out") == "hello world"


def test_a_result_that_the_filter_leaves_out_is_named(local):
    local.declare("- {exec: date, register: r}\n- {file: out, content: !fact r.stdout}")
    assert "exec:date, which the filter leaves out" in local.apply("--tags", "file").stdout
