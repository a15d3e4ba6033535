import errno
import json
import stat
from datetime import UTC, datetime

import pytest

import jenkins_cm
from jenkins_cm import Change
from jenkins_cm.state import StateDirectory, history
from jenkins_cm.state.history import History, HistoryEntry

VERSION_1 = (
    '{"version": 1, "time": "2026-03-01T12:00:00Z", "controller": "east", "address": "https://e",'
    ' "ref": "job:Tools/a[1]", "action": "update", "outcome": "corrected", "more_changes": 0,'
    ' "changes": [{"path": "description", "from": "old", "to": "new"}]}\n'
)


def told(workspace, *flags):
    run = workspace.cli("history", "--format", "json", *flags)
    assert run.exit_status == 0, run
    return run.document["entries"]


def story(workspace):
    return [(each["outcome"], each["changes"][0]["from"]) for each in told(workspace)]


def store(workspace, text):
    (workspace.state / "history").mkdir(parents=True)
    (workspace.state / "history" / "1.jsonl").write_text(text)


def test_drift_that_stands_is_recorded_once_and_every_correction_is(local):
    local.declare("- {file: a, content: ours}", "- exec: 'true'")
    for text, runs in [
        ("one", [local.plan, local.plan]),
        ("two", [local.plan, local.apply, local.apply]),
        ("two", [local.apply]),
        ("three", [local.plan]),
        ("ours", [local.plan]),
        ("three", [local.plan]),
    ]:
        local.write("a", text)
        for run in runs:
            run()
    assert story(local) == [
        ("seen", "one"),
        ("seen", "two"),
        ("corrected", "two"),
        ("corrected", "two"),
        ("seen", "three"),
        ("seen", "three"),
    ]


def test_a_filtered_run_does_not_make_old_drift_news(local):
    local.write("b", "ours")
    local.declare("- {file: a, content: ours}", "- {file: b, content: ours}")
    for flags in ([], ["--target", "file:b"], []):
        local.plan(*flags)
    assert len(told(local)) == 1


def test_a_correction_that_keeps_failing_is_recorded_once(local):
    local.declare("- {exec: 'false', creates: never}")
    for run in (local.apply, local.plan, local.apply, local.plan):
        run()
    assert [each["outcome"] for each in told(local)] == ["failed", "seen"]


def test_a_quiet_run_and_a_question_write_no_history(local):
    assert local.cli("history").stdout == "No drift is recorded.\n" and not local.state.exists()
    local.write("a", "ours")
    local.declare("- {file: a, content: ours}")
    local.converge()
    assert not (local.state / "history").exists()


def test_it_is_private_and_holds_no_secret(local):
    local.write("a", "marked before")
    local.declare("- {file: a, content: !secret marked now}")
    local.plan()
    files = list((local.state / "history").iterdir())
    assert len(files) == 2 and not any("marked" in file.read_text() for file in files)
    assert not any(stat.S_IMODE(p.stat().st_mode) & 0o077 for p in [*files, files[0].parent])


@pytest.mark.parametrize(
    ("flags", "found"),
    [
        (["job:tools/A[1]"], True),
        (["job:Tools/*"], True),
        (["job"], True),
        (["user", "job:Tools"], False),
        (["--controller", "east"], True),
        (["--controller", "https://e/"], True),
        (["--controller", "west"], False),
        (["--since", "2026-03-01", "--until", "2026-03-02"], True),
        (["--since", "2026-03-01T12:30+01:00"], True),
        (["--since", "2026-03-01T12:30"], False),
        (["--until", "2026-02-28"], False),
        (["--since", "5m"], False),
        (["--sandbox"], False),
    ],
)
def test_filters(local, flags, found):
    store(local, VERSION_1)
    assert len(told(local, *flags)) == found


def test_the_text_says_what_when_and_from_what_to_what(local):
    store(local, VERSION_1.replace("old", "older") + VERSION_1)
    assert local.cli("history", "--last", "1").stdout == (
        '2026-03-01 12:00:00Z  job:Tools/a[1]  update: corrected\n    description: "old" -> "new"\n'
    )
    assert local.cli("history", "--since", "yesterday").exit_status == 1


def test_damage_costs_only_the_damaged_lines(local, caplog):
    odd = [json.dumps(json.loads(VERSION_1) | {key: 2}) for key in ("version", "ref", "changes")]
    store(local, "\n".join(["\0\0", "[]", *odd, VERSION_1 + VERSION_1[:50]]))
    (local.state / "history" / "open.json").write_text('{"open": [1]}')
    local.declare("- {file: a, content: ours}")
    local.converge()
    assert [each["ref"] for each in told(local)] == ["job:Tools/a[1]", "file:a"]
    assert "newer jenkins-cm: 6" in caplog.text


def test_a_full_disk_fails_no_run_and_the_drift_is_recorded_later(local, monkeypatch, caplog):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    local.declare("- {file: a, content: ours}")
    with monkeypatch.context() as patch:
        patch.setattr(history, "_private", full)
        assert local.plan().exit_status == 2
    assert "history was not recorded" in caplog.text
    local.plan()
    assert story(local) == [("seen", None)]


def test_it_is_bounded_and_keeps_the_newest_and_the_part_that_differs(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "FILE_BYTES", 20_000)
    same = "the same\n" * 10_000
    changes = [Change("script", same + "old" + same, same + "new" + same)]
    changes += [Change(str(n), 1, 2) for n in range(99)]
    now = datetime.now(UTC)
    entries = [
        HistoryEntry(now, "c", "u", f"job:{n}", "update", "corrected", changes) for n in range(90)
    ]
    History(StateDirectory(tmp_path)).record(entries, set)
    files = list((tmp_path / "history").iterdir())
    assert len(files) == history.FILES and max(file.stat().st_size for file in files) < 30_000
    kept = jenkins_cm.history(state_dir=tmp_path)
    assert [each.ref for each in kept] == [each.ref for each in entries[-len(kept) :]]
    assert "old" in kept[-1].changes[0].old and kept[-1].more_changes == 60
