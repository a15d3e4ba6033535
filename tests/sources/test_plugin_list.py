"""plugins.txt and plugins.yaml, read as the plugin installation manager reads them."""

import pytest

from jenkins_cm.run.load import load
from jenkins_cm.run.options import Options
from tests.support import SHARED

URL = "https://example.org/a/git.hpi"
BUILD = "https://repo.jenkins-ci.org/incrementals/org/example/git/2-rc3.ab/git-2-rc3.ab.hpi"


def read(local, name, text):
    """Each plugin's line and attributes, and the warnings."""
    local.write(name, text.encode() if isinstance(text, str) else text)
    local.declare(f"- plugin_list: {name}")
    manifest = load(local.manifest, Options())
    steps = (step.declared for step in manifest.graph.steps if step.family == "plugin")
    found = {one.name: (one.location.line, dict(one.values)) for one in steps}
    return found, [(each.location.line, each.message) for each in manifest.warnings]


@pytest.mark.parametrize(
    ("line", "values", "warning"),
    [
        ("git", {}, None),
        ("git:", {}, None),
        ("  git :\t1.10  ## pinned: why", {"version": "1.10"}, None),
        ("git:latest", {"version": "latest"}, None),
        ("git:experimental", {"version": "latest"}, "taken as `latest`"),
        (f"git:1.0:{URL}", {"version": "1.0", "source": URL}, None),
        (f"git:latest:{URL}#part", {"source": f"{URL}#part"}, None),
        (f"git:: {URL} # why", {"source": URL}, None),
        (f"git:{URL}", {"source": URL}, None),
        (f"git:::{URL}", {}, "URL is not valid"),
        ("git:1.0:htp://me:hush@example.org", {"version": "1.0"}, "URL is not valid"),
        ("git:incrementals;org.example;2-rc3.ab:", {"version": "2-rc3.ab", "source": BUILD}, None),
    ],
)
def test_a_line(local, line, values, warning):
    found, warnings = read(local, "plugins.txt", f"# ant\n\n{line}")
    assert found == {"git": (3, values)}
    assert [(at, warning in text) for at, text in warnings] == [(3, True)] * bool(warning)
    assert "hush" not in str(warnings)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_file_as_windows_saves_it(local, encoding, end):
    found = read(local, "plugins.txt", f"git:1.0{end}{end}ant{end}".encode(encoding))
    assert found == ({"git": (1, {"version": "1.0"}), "ant": (3, {})}, [])


def test_the_last_of_two_lines_wins(local):
    assert read(local, "plugins.txt", "git:2\nant\ngit:1\nant\n") == (
        {"git": (3, {"version": "1"}), "ant": (4, {})},
        [(1, "git is listed again at line 3, which wins")],
    )


def test_yaml(local):
    found, warnings = read(
        local,
        "plugins.yml",
        f"""\
        tool: {{}}
        plugins:
          - artifactId: ant
            source: {{version: 1.10}}
          - {{artifactId: git, groupId: org.example, source: {{version: 2-rc3.ab}}}}
          - {{artifactId: junit, source: {{version: null, url: '{URL}'}}}}
          - id: ldap
            version: 1.0
        """,
    )
    assert found == {
        "ant": (3, {"version": "1.10"}),
        "git": (5, {"version": "2-rc3.ab", "source": BUILD}),
        "junit": (6, {"source": URL}),
        "ldap": (7, {}),
    }
    assert [(at, text.split()[0]) for at, text in warnings] == [(1, "'tool'"), (8, "'version'")]


@pytest.mark.parametrize("name", ["plugins.txt", "plugins.yaml"])
def test_an_empty_list_is_named(local, name):
    assert read(local, name, "# none\n") == ({}, [(1, "it lists no plugin")])


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("p.txt", "ant\nhttps//me:hush@example.org", "p.txt:2: expected a plugin's short name"),
        ("p.txt", "ant\ngit:>=1.0", "p.txt:2: plugin:git: version: expected one exact version"),
        ("p.txt", "git:incrementals;1.0", "p.txt:1: expected NAME:incrementals;GROUP;VERSION"),
        ("p.txt", "git::ftp://me:hush@example.org/a", "p.txt:1: git: ftp is not supported"),
        ("p.txt", "mailer", "p.txt:1: plugin:mailer is already declared at"),
        ("p.yaml", "- git", "p.yaml:1: expected a list under `plugins:`"),
        ("p.yaml", "plugins:\n- git", "p.yaml:2: expected `artifactId:`"),
        ("p.yaml", "plugins:\n- artifactId:\xa0git", "a no-break space follows the colon"),
        ("p.yaml", "plugins:\n- artifactId: [a]", "p.yaml:2: artifactId: expected text"),
        ("p.yaml", "plugins:\n- artifactId: a\n  source: 1", "p.yaml:3: source: expected a map"),
        ("p.yaml", "plugins:\n- {artifactId: a, groupId: b}", "p.yaml:2: a groupId means"),
    ],
)
def test_a_fault_has_its_line(local, name, text, said):
    local.write(name, text)
    local.declare(f"- plugin: mailer\n- plugin_list: {name}")
    run = local.cli("validate", local.manifest)
    assert (run.exit_status, said in run.stderr, "hush" in run.output) == (1, True, False), run


def test_real_lists(local):
    if not (lists := sorted((SHARED / "jcasc/plugin-lists").glob("*"))):
        pytest.skip("the real lists are not here")
    for path in lists:
        lines = [line.strip() for line in path.read_text().splitlines()]
        names = {line.split()[0].split(":")[0] for line in lines if line and line[0] != "#"}
        if path.suffix == ".yaml":
            names = {line.split()[2] for line in lines if line.startswith(("- artifactId", "- id"))}
        assert read(local, path.name, path.read_bytes())[0].keys() == names, path
