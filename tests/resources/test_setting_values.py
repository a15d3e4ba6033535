"""Nested values: laid over the live ones, and compared with them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jenkins_cm.change import HIDDEN
from jenkins_cm.resources.values.changes import changes
from jenkins_cm.resources.values.overlay import overlay

EMPTY, ONE, TWO = (f"{{hmac:{digit * 64}}}" for digit in "012")


def server(name, **arguments):
    return {"$class": "x.Server", "$symbol": "server", "name": name, **arguments}


@pytest.mark.parametrize(
    ("declared", "live", "expected"),
    [
        ({"port": "2"}, server("a", port=1, key=ONE), server("a", port="2", key=ONE)),
        ({"server": {"port": "2"}}, server("a", port=1), server("a", port="2")),
        ({"$class": "server", "key": None}, server("a", key=ONE), server("a", key=ONE)),
        ({"other": {"key": None}}, server("a", key=ONE), {"other": {"key": None}}),
        ({"$class": "x.Other"}, server("a", key=ONE), {"$class": "x.Other"}),
        # A secret follows its item, and is never lent to another.
        (
            [{"name": "c"}, {"name": "b"}],
            [server("a", key=ONE), server("b", key=TWO)],
            [{"name": "c"}, server("b", key=TWO)],
        ),
        ([None, "new"], [ONE, TWO], [ONE, "new"]),
        ({"a": None, "c": ""}, {"a": "1", "b": "2"}, {"a": "1", "c": ""}),
        ("", server("a"), None),
        ("", [server("a")], []),
    ],
)
def test_overlay(declared, live, expected):
    assert overlay(declared, live) == expected


@pytest.mark.parametrize(
    ("live", "declared", "expected"),
    [
        ("text", " text\n", []),
        (None, EMPTY, []),
        (server("a", more=None), server("a", more=[]), []),
        (False, None, [("x", False, None)]),
        (ONE, TWO, [("x", HIDDEN, HIDDEN)]),
        (server("a", apiKey="1"), server("a", apiKey="2"), [("x/apiKey", HIDDEN, HIDDEN)]),
        (None, [server("a", port=1, tls=False)], [("x/a", None, "server"), ("x/a/port", None, 1)]),
        ([server("a", key=ONE), server("b")], [server("b")], [("x/a", "server", None)]),
        ([server("a")], [server("b")], [("x/1/name", "a", "b")]),
        ([server("a")] * 2, [server("a")], [("x/2", "server", None)]),
    ],
)
def test_changes(live, declared, expected):
    assert [(c.path, c.old, c.new) for c in changes("x", live, declared, EMPTY)] == expected


SCALARS = st.sampled_from(["a", "b", True, False, 2, ONE, TWO])
OBJECTS = st.recursive(
    st.fixed_dictionaries({"$class": st.sampled_from("AB")}),
    lambda inner: st.fixed_dictionaries(
        {"$class": st.sampled_from("AB")},
        optional={
            "name": st.sampled_from("ab"),
            "value": SCALARS,
            "one": inner,
            "many": st.lists(inner, min_size=1, max_size=3),
        },
    ),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(OBJECTS, max_size=3), st.lists(OBJECTS, max_size=3))
def test_every_difference_is_seen_and_no_digest_is_shown(live, declared):
    found = list(changes("x", live, declared, EMPTY))
    assert bool(found) == (live != declared)
    assert "hmac" not in repr(found)
