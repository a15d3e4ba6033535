"""Backups stay bounded, and a damaged one hides no other."""

import os

import pytest

from jenkins_cm.state import StateDirectory, backups
from jenkins_cm.state.backups import MOST_PER_ITEM, Backups


@pytest.fixture
def state(tmp_path):
    return StateDirectory(tmp_path)


def texts(store, item):
    return [backup.xml for backup in store.of(item)]


def test_only_the_newest_of_an_item_are_kept(state):
    store = Backups(state, "ci")
    for number in range(MOST_PER_ITEM + 3):
        store.save("Team/app", str(number), [], "update")
    assert texts(store, "team/APP") == [str(n) for n in range(MOST_PER_ITEM + 2, 2, -1)]
    assert texts(Backups(state, "another"), "Team/app") == []


def test_the_same_config_again_pushes_nothing_out(state):
    store = Backups(state, "ci")
    for xml in ["first", *["second"] * MOST_PER_ITEM]:
        store.save("app", xml, [], "update")
    assert texts(store, "app") == ["second", "first"]


def test_past_the_size_limit_the_oldest_of_earlier_runs_go(state, monkeypatch):
    monkeypatch.setattr(backups, "MOST_BYTES", 2500)
    first = Backups(state, "ci")
    for age, name in enumerate("abc"):
        known = set(state.root.rglob("*.json"))
        first.save(name, "x" * 1000, [], "delete")
        (made,) = set(state.root.rglob("*.json")) - known
        os.utime(made, (age, age))
    assert [backup.item for backup in first.newest()] == ["a", "b", "c"]
    Backups(state, "ci").save("d", "x", [], "delete")
    assert [backup.item for backup in first.newest()] == ["b", "c", "d"]


@pytest.mark.parametrize("damage", [b"", b"\xff", b"[]", b'{"version": 99, "xml": ""}'])
def test_a_damaged_backup_is_passed_over(state, damage):
    store = Backups(state, "ci")
    for xml in ("first", "second"):
        store.save("app", xml, [], "update")
    max(state.root.rglob("*.json")).write_bytes(damage)
    store.save("app", "third", [], "update")
    assert texts(store, "app") == ["third", "first"]
