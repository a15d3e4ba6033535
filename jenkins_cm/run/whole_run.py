"""A plan or an apply, from the manifest's path to the entry in the history."""

from __future__ import annotations

from contextlib import ExitStack, suppress
from pathlib import Path

from jenkins_cm.errors import StateError
from jenkins_cm.report.result import Result
from jenkins_cm.run.head_start import HeadStart
from jenkins_cm.run.options import Options
from jenkins_cm.run.recording import record
from jenkins_cm.run.shortcut import Shortcut
from jenkins_cm.state import StateDirectory


def run(path: Path | str, options: Options, *, planning: bool) -> Result:
    state, cache = StateDirectory(options.state_dir), options.cache(path)
    head_start = HeadStart(state, cache)
    shortcut = Shortcut(state, cache, options, planning=planning)
    filtered = options.tags or options.skip_tags or options.targets
    whole, locked = not (filtered or options.sandbox or options.admit), False
    with ExitStack() as held:
        if head_start.is_possible() and whole:
            with suppress(StateError):  # Another run has it. A bad manifest is reported first.
                locked = bool(held.enter_context(state.locked(0)))
        if locked:
            held.callback(head_start.end)
            head_start.begin()
            if result := shortcut.result(head_start):
                record(result, state)
                return result
        # These imports take longer than most controllers need to answer.
        from jenkins_cm.run.converge import converge
        from jenkins_cm.run.load import load

        manifest = load(path, options, cache=cache)
        if not locked:
            held.enter_context(state.locked(options.lock_timeout))
        result = converge(
            manifest, options, state, planning=planning, head_start=head_start if whole else None
        )
        if whole:
            shortcut.note(result, manifest.catalog, head_start)
            cache.save()
        record(result, state)
    return result
