"""Nested values: laid over the live ones, and compared with them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jenkins_cm.change import HIDDEN
from jenkins_cm.resources.providers.describable.altered import altered
from jenkins_cm.resources.providers.describable.changes import changes
from jenkins_cm.resources.providers.describable.overlay import keeping_unchanged, overlay

EMPTY, ONE, TWO = (f"{{hmac:{digit * 64}}}" for digit in "012")


def server(name, **arguments):
    return {"$class": "x.Server", "$symbol": "server", "name": name, **arguments}


PORT_LAST = {"$last": ["port"]}


@pytest.mark.parametrize(
    ("declared", "live", "expected"),
    [
        ({"port": "2"}, server("a", port=1, key=ONE), server("a", port="2", key=ONE) | PORT_LAST),
        ({"server": {"port": "2"}}, server("a", port=1), server("a", port="2") | PORT_LAST),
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


@pytest.mark.parametrize(
    ("given", "built", "expected"),
    [
        (
            {"port": "02", "tls": "yes", "mode": "fast"},
            server("a", port=2, tls=True, mode="FAST"),
            [],
        ),
        ({"url": " https://a ", "key": "hush"}, server("a", url="https://a/", key=ONE), []),
        ({"tls": "no", "note": "", "more": []}, server("a", tls=None, note=None, more=None), []),
        ({"server": {"port": "0"}}, server("a", port=10), [("x/port", 10, True)]),
        ({"$class": "server", "key": "hush"}, server("a", key=EMPTY), [("x/key", None, True)]),
        ({"name": "a", "old": "1"}, server("a"), [("x/old", None, False)]),
        ("server", server("a"), []),
        ({"server": ["a"]}, server("a"), []),
        ([{"name": "b"}, {"name": "a"}], [server("a"), server("b")], []),
        ([{"name": "a"}, {"name": "b"}], [server("a")], [("x/b", None, True)]),
        (["b", "a", "b"], ["a", "b"], []),
        ({"a": "1", "b": "2"}, {"a": "1"}, [("x/b", None, True)]),
    ],
)
def test_what_a_class_drops_or_alters_is_found(given, built, expected):
    found = altered("x", given, built, EMPTY)
    assert [(one.path, one.stored, one.readable) for one in found] == expected


def test_an_item_that_does_not_change_stays_the_live_object():
    live = [server("a", port=1), server("b", port=1), server("c")]
    given = [server("c", unreadable="1"), server("b", port="2"), server("a", port="1")]
    built = [server("c"), server("b", port=2), server("a", port=1)]
    assert keeping_unchanged(given, built, live) == [*given[:2], {"$live": 0}]
