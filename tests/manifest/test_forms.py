"""A manifest as people save it, and one that is past a limit."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import jenkins_cm
from jenkins_cm.errors import JenkinsCmError
from tests.support import EXAMPLES

CLEAN = """\
resources:
  - file: out
    content: |
      café 🚀
    mode: "0640"
  - exec: 'false'
    refreshonly: true
    retries: 2
"""
DATA = {
    "resources": [
        {"file": "out", "content": "café 🚀\n", "mode": "0640"},
        {"exec": "false", "refreshonly": True, "retries": 2, "cwd": None},
    ]
}
FORMS = {
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "document markers": f"%YAML 1.1\n---\n{CLEAN}...\n---\n".encode(),
    "True": CLEAN.replace("true", "True").encode(),
    "yes": CLEAN.replace("true", "yes").encode(),
    "quoted scalars": CLEAN.replace("true", "'true'").replace(" 2", ' "2"').encode(),
    "bare mode": CLEAN.replace('"0640"', "0640").encode(),
    "merge keys": (
        "x-a: &a {mode: 0600, refreshonly: no}\n.b: &b {refreshonly: true}\nx-c: &c {mode: 0777}\n"
        + CLEAN.replace("    mode", "    <<: *c\n    mode").replace("refreshonly: true", "<<: [*b]")
    ).encode(),
    "JSON": json.dumps(DATA).encode(),
    "JSON with tabs": json.dumps(DATA, indent="\t", ensure_ascii=False).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_result(local, form):
    local.manifest.write_bytes(FORMS[form])
    assert local.converge().changed == ["file:out"]
    out = local.root / "out"
    assert (out.read_bytes(), out.stat().st_mode & 0o777) == ("café 🚀\n".encode(), 0o640)


def test_another_encoding_is_named_with_its_line(local):
    local.manifest.write_bytes(CLEAN.replace("🚀", "").encode("latin-1"))
    assert "jenkins.yaml:4: this is not UTF-8" in local.apply().stderr


def test_included_files_keep_their_own_folder_and_yield_their_variables(local):
    local.write("teams/a/x.yaml", "vars: {v: inner, w: w}\nresources: [exec: pwd > here]")
    local.write("teams/b.yaml", "resources: [{file: out, content: !template '{{ v }} {{ w }}'}]")
    local.declare("", top="include: [teams/**/*.yaml, teams/b.yaml]\nvars: {v: outer}")
    local.converge()
    assert local.read("teams/a/here").strip().endswith("teams/a")
    assert local.read("teams/out") == "outer w"


def laughs():
    levels = [f"  v{n}: &v{n} [{', '.join([f'*v{n - 1}'] * 9)}]" for n in range(1, 12)]
    return "\n".join(["vars:", "  v0: &v0 lol", *levels])


def deep_by_alias():
    levels = [f"  v{n}: &v{n} [*v{n - 1}]" for n in range(1, 2000)]
    return "\n".join(["vars:", "  v0: &v0 lol", *levels])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: "vars: " + "[" * 100_000, "deeper than the limit of 64"),
        (deep_by_alias, "deeper than the limit of 64"),
        (laughs, "aliases exceed the limit"),
        (lambda: "vars: &a [*a]", "no anchor before it"),
        (
            lambda: "resources: [{exec: a, for_each: !template '{{ [1] * 100001 }}'}]",
            "100,000 items",
        ),
    ],
)
def test_a_limit_is_a_clear_refusal(local, make, message):
    local.manifest.write_text(make())
    assert message in local.apply().stderr


def test_a_huge_manifest_is_refused_unread(local):
    with local.manifest.open("wb") as file:
        file.truncate(65 * 1024 * 1024)
    assert "larger than the limit of 64 MiB" in local.apply().stderr


def test_includes_nest_only_so_deep(local):
    for level in range(20):
        local.write(f"{level}.yaml", f"include: {level + 1}.yaml")
    local.declare("", top="include: 0.yaml")
    assert "deeper than the limit of 16" in local.apply().stderr


PIECES = [
    *("", "[]", "{}", "~", "x", "-1", "true", "[[x]]", "{a: {b: ~}}", "[~]", '"\\0"', "'{{'", "*a"),
    *("!env X", "!env [X, ~]", "!env [[]]", "!file []", "!secret {}", "!fact x", "!md5 [~]"),
    *("!template '{{ item }}'", "!template '{{ 1/0 }}'", "[!env X]", "!command [~]", "a/../b"),
]
LINES = [
    path.read_text().splitlines()
    for path in sorted(EXAMPLES.glob("*/jenkins.yaml"))
    if "job_builder" not in path.read_text()
]
KEYS = ["when", "for_each", "ensure", "require", "only_on", "delegate_to", "vars", "tags", "store"]


@settings(
    derandomize=True, max_examples=300, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(data=st.data())
def test_no_damage_to_a_manifest_gives_a_traceback(tmp_path, data):
    lines = list(data.draw(st.sampled_from(LINES)))
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(lines) - 1))
        key, piece = lines[at].partition(":")[0], data.draw(st.sampled_from(PIECES))
        added = f"{lines[at]}\n    {data.draw(st.sampled_from(KEYS))}: {piece}"
        noise = lines[at] + data.draw(st.text(max_size=3))
        lines[at] = data.draw(st.sampled_from([f"{key}: {piece}", added, noise, ""]))
    (tmp_path / "jenkins.yaml").write_text("\n".join(lines))
    try:
        assert isinstance(jenkins_cm.validate(tmp_path / "jenkins.yaml"), list)
    except JenkinsCmError as error:
        assert "jenkins.yaml" in str(error)
