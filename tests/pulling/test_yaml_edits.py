"""The YAML editor: exact results, and what must hold for any edit of any document."""

import json
import random
import re
import textwrap
from copy import deepcopy

import pytest
import yaml

from jenkins_cm.export.names import Variable
from jenkins_cm.manifest.files import Disk
from jenkins_cm.manifest.tracing import tracing
from jenkins_cm.manifest.yaml_reader import read_yaml
from jenkins_cm.pulling.yaml_difference import Difference, Documents, NotEditable
from jenkins_cm.pulling.yaml_editor import edited
from jenkins_cm.resources.values.pulling import as_text

GONE = object()


def read(path):
    with tracing():
        return read_yaml(Disk(), path, problems := []), problems


def changed_to(path, text, change, **options):
    path.write_bytes(text.encode())
    old, documents = read(path)[0], Documents(Disk())
    edits = Difference(documents, **options).edits(old, change(old))
    return edited(documents.at(path), edits)


def setting(path, value):
    """A change of one place, which leaves the data that was read as it is."""

    steps = tuple(path.split("/"))

    def change(data, path=steps):
        if not path:
            return value(data) if callable(value) else value
        key, copy = (int(path[0]) if isinstance(data, list) else path[0]), data.copy()
        copy[key] = change(data[key] if isinstance(data, list) else data.get(key), path[1:])
        if copy[key] is GONE:
            del copy[key]
        return copy

    return change


def adding(item):
    return lambda items: [*items, item]


CASES = [
    ("a: old  # why\nb: 1\n", "a", "new", "a: new  # why\nb: 1\n"),
    ("a: 'old'\n", "a", "it's", "a: 'it''s'\n"),
    ('a: "3"\n', "a", 4, 'a: "4"\n'),
    ("a: 1.2\n", "a", "1.3", "a: 1.3\n"),
    ("a: 1.2\n", "a", "1.10", "a: '1.10'\n"),
    ("a: x\n", "a", "null", "a: 'null'\n"),
    ("a: x\n", "a", "b: c #d", "a: 'b: c #d'\n"),
    ("a: &unused x\n", "a", "y z", "a: &unused y z\n"),
    ("a:\nb: 1\n", "a", "x", "a: x\nb: 1\n"),
    ("a: x # c\nb: 1\n", "a", "one\ntwo\n", "a: | # c\n  one\n  two\nb: 1\n"),
    ("a: |\n     one\n     two\n\nb: 1\n", "a", "one\n2\n", "a: |\n     one\n     2\n\nb: 1\n"),
    ("a: |\n  one\nb: 1\n", "a", "x", "a: x\nb: 1\n"),
    ("a: 1\r\nb: 2\r\n", "c", ["x", {"k": 1}], "a: 1\r\nb: 2\r\nc:\r\n  - x\r\n  - k: 1\r\n"),
    ("a: 1", "b", 2, "a: 1\nb: 2"),
    ("a: 1", "b", "x\ny\n", "a: 1\nb: |\n  x\n  y\n"),
    (
        "a:\n    b: 1\nc:\n- 1\n",
        "d",
        {"e": [{"f": 1}]},
        "a:\n    b: 1\nc:\n- 1\nd:\n    e:\n    - f: 1\n",
    ),
    ("a: {b: 1, c: 2}\n", "a/d", "x, y", "a: {b: 1, c: 2, d: 'x, y'}\n"),
    ("a: {b: 1, c: 2}\n", "a/b", GONE, "a: {c: 2}\n"),
    ("a: ['x','y']\n", "a", adding("z"), "a: ['x','y','z']\n"),
    ("a: [\n  x, # one\n  y\n]\n", "a", adding("z"), "a: [\n  x, # one\n  y,\n  z\n]\n"),
    ("a: []\n", "a", [{"b": 1}], "a:\n  - b: 1\n"),
    ("a:\n  - {b: 1}\n", "a", adding({"c": 2}), "a:\n  - {b: 1}\n  - {c: 2}\n"),
    (
        "a:\n  - b: 1\n\n  - c: 1\n# end\n",
        "a",
        adding({"d": 1}),
        "a:\n  - b: 1\n\n  - c: 1\n\n  - d: 1\n# end\n",
    ),
    ("a:\n  - x\n  # about y\n  - y\n  - z\n", "a/1", GONE, "a:\n  - x\n  # about y\n  - z\n"),
    ("a: # c\n  - x\nb: 1\n", "a", [], "a: [] # c\nb: 1\n"),
    ("a:\n  - b: 1\n    c: 2\n", "a/0/b", GONE, "a:\n  - c: 2\n"),
    (
        "a:\n  - k: !env A # 1\n  - j: 2\n",
        "a",
        lambda x: x[::-1],
        "a:\n  - j: 2\n  - k: !env A # 1\n",
    ),
    ("a:\n  old:\n    k: 1 # c\n", "a", {"new": {"k": 1}}, "a:\n  new:\n    k: 1 # c\n"),
    ("a: é😀\nb: 1\n", "b", 2, "a: é😀\nb: 2\n"),
    ("---\na: 1\n...\n", "b", Variable("B"), "---\na: 1\nb: !env [B, null]\n...\n"),
    ('{\n  "a": 1\n}\n', "b", {"c": "d"}, '{\n  "a": 1,\n  "b": {"c": "d"}\n}\n'),
]


@pytest.mark.parametrize(("text", "place", "value", "expected"), CASES)
def test_one_edit(tmp_path, text, place, value, expected):
    assert changed_to(tmp_path / "a.yaml", text, setting(place, value)) == expected


@pytest.mark.parametrize(
    ("text", "place", "value", "line", "reason"),
    [
        ("z: 1\na: !env A\n", "a", "x", 2, "comes from !env"),
        ("a: &s {b: 1}\nc: *s\n", "a/b", 2, 1, "an anchor"),
        ("a: &s x\nc: *s\n", "c", "y", 2, "an anchor"),
        ("a: &s {b: 1}\nc:\n  <<: *s\n  d: 1\n", "c/b", 2, 1, "an anchor"),
        ("a: ${A}\n", "a", "x", 1, "a variable"),
        ("a: hunter2\n", "a", Variable("A"), 1, "a secret"),
    ],
)
def test_what_only_a_person_can_edit_is_refused(tmp_path, text, place, value, line, reason):
    with pytest.raises(NotEditable, match=reason) as refusal:
        changed_to(tmp_path / "a.yaml", text, setting(place, value), substitutes=True)
    assert refusal.value.location.line == line


def test_where_variables_are_substituted_text_stays_text(tmp_path):
    change = setting("b", ["${HOME}", Variable("KEY")])
    assert changed_to(tmp_path / "a.yaml", "a: 1\n", change, substitutes=True) == textwrap.dedent(
        """\
        a: 1
        b:
          - ^${HOME}
          - ${KEY}
        """
    )


TEXTS = [
    "a",
    "b c",
    "",
    "null",
    "yes",
    "1.10",
    "x: y",
    "- z",
    "it's",
    "é😀",
    "1\n2\n",
    " p\n q",
    "t\r\n",
    "[",
    ",",
]


def anything(rng, depth=0):
    kind = rng.choice("ssdl" if 0 < depth < 4 else "s" if depth else "d")
    if kind == "d":
        keys = rng.sample("abcdefg", rng.randint(not depth, 4))
        return {key: anything(rng, depth + 1) for key in keys}
    if kind == "l":
        return [anything(rng, depth + 1) for _ in range(rng.randint(0, 4))]
    return rng.choice([*TEXTS, 7, True])


def mutated(rng, data, depth=0):
    if depth and rng.random() < 0.15:
        return anything(rng, depth)
    if isinstance(data, dict):
        kept = (key for key in data if rng.random() > 0.1)
        more = {"new": anything(rng, depth + 1)} if rng.random() < 0.3 else {}
        return {key: mutated(rng, data[key], depth + 1) for key in kept} | more
    if isinstance(data, list):
        items = [mutated(rng, item, depth + 1) for item in data if rng.random() > 0.15]
        if rng.random() < 0.3:
            items.insert(rng.randint(0, len(items)), anything(rng, depth + 1))
        return rng.sample(items, len(items)) if rng.random() < 0.2 else items
    return data


def document(rng):
    data = anything(rng)
    if rng.random() < 0.1:
        return json.dumps(data, indent=2, ensure_ascii=False)
    style = {"default_flow_style": rng.choice([False, False, None, True]), "width": 10**6}
    text = yaml.safe_dump(deepcopy(data), indent=rng.choice([2, 4]), allow_unicode=True, **style)
    lines = []
    for number, line in enumerate(text.splitlines()):
        commented = [*lines, f"# c{number}", line, *text.splitlines()[number + 1 :]]
        harmless = rng.random() < 0.3 and yaml.safe_load("\n".join(commented)) == data
        lines += [f"# c{number}"] * harmless + [line]
    newline = rng.choice(["\n", "\r\n"])
    return newline.join(lines) + rng.choice([newline, ""])


@pytest.mark.parametrize("seed", range(8))
def test_any_edit_gives_the_new_data_and_keeps_line_ends_and_outer_comments(tmp_path, seed):
    rng, path = random.Random(seed), tmp_path / "a.yaml"
    for _ in range(60):
        text, wanted = document(rng), []
        assert changed_to(path, text, lambda old: old) == text
        result = changed_to(path, text, lambda old: wanted.append(mutated(rng, old)) or wanted[0])  # noqa: B023
        path.write_bytes(result.encode())
        assert read(path) == (as_text(wanted[0]), []), (text, result)
        assert ("\r" in result) == ("\r" in text) or "\n" not in result
        if wanted[0] and len(read(path)[0].keys() & yaml.safe_load(text).keys()):
            outer = re.findall(r"(?m)^# c\d+(?=\r?\n[a-z])", text)
            assert [comment for comment in outer if comment not in result] == [], (text, result)
