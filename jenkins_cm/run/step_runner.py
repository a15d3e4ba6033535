"""One resource's turn: work out its values, read, compare, write, read back, and notify.

A plan takes the same path and stops before the write.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Protocol

from jenkins_cm.change import UNKNOWN
from jenkins_cm.errors import (
    ControllerUnusable,
    InputError,
    JenkinsCmError,
    NeedsCompanion,
    NotReady,
    OutcomeUnknown,
    ResourceError,
    Stale,
    describe_bug,
)
from jenkins_cm.manifest.deferred import NotRun, NotYet, Withheld, deferred_in, is_literal
from jenkins_cm.manifest.steps import Step
from jenkins_cm.manifest.yaml_reader import line_of_key
from jenkins_cm.report.result import ResourceResult
from jenkins_cm.resources.base import ANYTHING, Drift, Managed, Outcome, Resource
from jenkins_cm.resources.fields import Mark, marked
from jenkins_cm.resources.losses import with_losses
from jenkins_cm.resources.turn import Part
from jenkins_cm.run import casc
from jenkins_cm.run.causes import LastAgreed
from jenkins_cm.run.missing_secrets import check_declared, check_write, unknown_but_needed
from jenkins_cm.run.redact import hide_secret_changes
from jenkins_cm.run.run_state import Pending, RunState, Shared
from jenkins_cm.run.step_turn import StepTurn
from jenkins_cm.run.unknown_values import likely_action, likely_losses, unknown_changes
from jenkins_cm.run.whole_lists import refuse_doubtful_removal, unless_emptied
from jenkins_cm.scalars import NoOutput

WRITE_ATTEMPTS = 5
"""How often a resource that someone else keeps editing is compared and written."""


@dataclass(frozen=True, slots=True)
class Intent:
    """A write that is about to be made or planned, with nothing hidden."""

    step: Step
    turn: StepTurn
    values: dict[str, Any]
    """The declared attributes, less those that are known only after apply."""
    drift: Drift
    resource: Resource | None
    """None if a plan could not compare it, and takes it to change."""


Reviewer = Callable[[Intent], None]
"""Raises to refuse a write."""


class Scheduler(Protocol):
    def prefetch(self, step: Step) -> None: ...

    def take_early(self, first: Step, family: str) -> None:
        """Give a family its turn now, if it waits for `first` and for nothing else that is due."""


class StepRunner:
    """Runs one step. Afterwards `result` says what came of it."""

    def __init__(
        self,
        step: Step,
        run: RunState,
        behind: Pending,
        review: Reviewer | None,
        scheduler: Scheduler,
    ) -> None:
        self._step, self._run, self._review, self._scheduler = step, run, review, scheduler
        self._turn = StepTurn(step, run, behind)
        self._values: dict[str, Any] = {}
        self._unknown: list[str] = []
        self.result = ResourceResult(step.ref, step.controller, location=step.declared.location)
        self.leaves_pending = Pending.NOTHING
        self.blocks = False

    def take(self) -> None:
        started = time.monotonic()
        shared = self._run.shared_by(self._step)
        try:
            if not self._wanted():
                return
            if shared is None:
                self._converge(self._resolve())
                return
            with shared.lock:
                try:
                    self._converge_once(shared)
                except Exception as error:
                    self._explain(error)
                self._run.results[self._step] = self.result
        except Exception as error:
            self._explain(error)
        finally:
            self.result.seconds = time.monotonic() - started
            self.result.warnings = self._turn.warnings
            self.result.changes = hide_secret_changes(self.result.changes, self._step, self._turn)

    def _wanted(self) -> bool:
        step = self._step
        if not step.ruled_out and (step.when is None or self._turn.holds(step.when)):
            return True
        self.result.status, self.result.message = "skipped", "its `when` is false"
        self._run.unwanted.add(step)
        self._publish_idle()
        return False

    def _publish_idle(self, otherwise: Any = None) -> None:
        kind = self._step.kind
        if (fact := kind.sets(self._step.declared)) and (idle := kind.idle_fact(fact) or otherwise):
            self._turn.publish(fact, idle)

    def _resolve(self) -> Resource:
        step, turn = self._step, self._turn
        secret = marked(step.kind, Mark.SECRET)
        if step.resource is not None and secret.isdisjoint(step.declared.values):
            check_declared(step, step.declared.values, turn)
            return step.resource
        reason = None
        turn.resolver.hollow.clear()  # A `when` may well ask whether one is empty.
        for attribute in step.declared.values:
            before, turn.empty_file = turn.resolver.secrets_used, None
            try:
                value = step.resolve(turn.resolver, attribute)
                self._values[attribute] = unless_emptied(step, turn, attribute, value)
            except NotYet as error:
                reason = reason or error
                self._unknown.append(attribute)
            if turn.resolver.secrets_used > before:
                turn.secret_attributes.add(attribute)
        check_declared(step, self._values, turn)
        if reason is not None:
            raise reason
        return step.resource or step.build(self._values)

    def _converge_once(self, shared: Shared) -> None:
        leader, step = shared.leader, self._step
        if leader is None or not _alike_as_written(leader, step) or step in self._run.graph.parts:
            resource = self._resolve()
            wanted = resource, [part.content for part in self._turn.parts()]
            if leader is None:
                shared.leader, shared.wanted = step, wanted
                self._converge(resource)
                return
            if wanted != shared.wanted:
                place = f"for {leader.controller} at {leader.declared.location}"
                raise ResourceError(
                    f"it is declared differently {place}; make the two the same, or give them "
                    "different names"
                )
        self._run.followers.add(step)
        self.blocks = self._run.results[leader].status == "failed"

    def _converge(self, resource: Resource) -> None:
        step, turn, run, result = self._step, self._turn, self._run, self.result
        self._scheduler.prefetch(step)
        if step.kind.yields:
            run.yielded[step] = list(resource.expand(turn))
            return
        resource = resource.located(turn)
        if (visit := run.fleet.options.visit) and step.kind.needs_controller:
            visit(step, turn, self._known(), resource)
            turn.publish_unknown()
            return
        content = resource.contribute(turn)
        if drift := resource.inspect(turn):
            resource.preflight(turn, drift)
        casc.warn(turn, step, changing=drift is not None)
        if turn.is_secret():
            run.secret.add(step)
            run.fleet.disk.secret.update([step.path] if step.path else [])
        if turn.doubtful and (drift is None or step.path):
            raise NotYet("a command before it may rewrite a file that it reads")
        agreed = None
        if run.tells_causes(step):
            agreed = LastAgreed(step, turn, self._known(), run.manifest)
        if drift is None:
            if turn.refresh_due and not step.relations.noop:
                self._decline_refresh()
        else:
            lack = None
            if drift.action != "delete":
                check_write(step, self._known(), turn, resource.outcome(drift))
                lack = unknown_but_needed(step, self._known(), turn, drift.action == "create")
            self._intend(resource, replace(drift, message=lack or drift.message))
            if agreed:
                self._find_cause(agreed, resource, drift)
            if run.planning or step.relations.noop:
                self._leave(drift)
            elif lack:
                raise ResourceError(lack)
            else:
                self._correct(resource, drift)
        if agreed and (drift is None or not (run.planning or step.relations.noop)):
            agreed.note()
        if step.kind.aggregate(step.declared):
            changed = result.status == "changed" and not result.noop
            run.parts[step] = Part(resource, changed, content)

    def _intend(self, resource: Resource, drift: Drift) -> None:
        refuse_doubtful_removal(self._step, self._turn, drift)
        result = self.result
        result.action, result.changes = drift.action, drift.changes
        result.message = with_losses(drift.message, drift.losses)
        result.drifted = drift.action != "run" or drift.guarded
        self._submit(resource, drift)

    def _find_cause(self, agreed: LastAgreed, resource: Resource, drift: Drift) -> None:
        self.result.cause = agreed.cause()
        if self.result.cause != "manifest" and drift.action in ("update", "rename"):
            with suppress(ResourceError):
                self.result.saved_by = resource.last_saved_by(self._turn, drift)

    def _decline_refresh(self) -> None:
        if not self._run.planning:
            self._run.settle(self._step)
        elif self._turn.comes_after(Pending.ANYTHING):
            self.result.message = (
                "its guards currently prevent its refresh; the apply checks them again"
            )

    def _submit(self, resource: Resource | None, drift: Drift) -> None:
        if self._review and not self._step.relations.noop:
            self._review(Intent(self._step, self._turn, self._known(), drift, resource))

    def _known(self) -> dict[str, Any]:
        written = self._step.declared.values
        return {key: value for key, value in written.items() if is_literal(value)} | self._values

    def _leave(self, drift: Drift) -> None:
        """Report a drift without correcting it."""
        step, run, result = self._step, self._run, self.result
        self._turn.publish_unknown()
        if step.relations.noop:
            result.status, result.noop = "changed" if run.planning else "skipped", True
            return
        result.refreshed = self._turn.refresh_due
        run.effects.add(step, drift, run.reach(step))
        if drift.harmless:
            result.message = "it would run, and never counts as a change"
            run.leave_pending(step, Pending.ANYTHING | Pending.COMMAND)
            return
        result.status = "changed"
        run.would_notify(step)
        run.fleet.disk.plan(drift.files, drift.folders)
        self.leaves_pending = Pending.ANYTHING
        if step.path is not None:
            self.leaves_pending |= Pending.FILE
        elif step.runs_command:
            self.leaves_pending |= Pending.COMMAND

    def _correct(self, resource: Resource, drift: Drift) -> None:
        step, run, result = self._step, self._run, self.result
        with run.notifying(step) as promise:
            try:
                outcome = self._among_other_writers(resource, drift)
            except OutcomeUnknown:
                raise  # The write may land after any read-back, so the refresh stays owed.
            except JenkinsCmError:
                promise.kept = drift.action != "run" and not self._untouched(resource, drift)
                raise
            finally:
                self._forget_reads(drift)
            promise.kept = outcome.changed
        run.journal.left(step, outcome.state)
        result.status = "changed" if outcome.changed else "unchanged"
        result.message = outcome.message or result.message
        if self._turn.refresh_due:
            result.refreshed = True
            run.settle(step)

    def _among_other_writers(self, resource: Resource, drift: Drift) -> Outcome:
        for _ in range(WRITE_ATTEMPTS):
            with suppress(Stale):
                undo = resource.back_up(self._turn, drift, self._step.family)
                self._run.journal.note(self._step, self.result, undo)
                return self._with_companion(resource, drift)
            if (left := self._compare_again(resource)) is None:
                self.result.action, self.result.changes = None, []
                return Outcome(False, "someone else corrected it during this run")
            resource.preflight(self._turn, drift := left)
            self._intend(resource, drift)
        raise ResourceError(
            f"not written, since someone else changed it before each of {WRITE_ATTEMPTS} attempts;"
            " run again"
        )

    def _compare_again(self, resource: Resource) -> Drift | None:
        if isinstance(resource, Managed):
            return resource.drift(self._turn, resource.reread(self._turn))
        return resource.inspect(self._turn)

    def _with_companion(self, resource: Resource, drift: Drift) -> Outcome:
        try:
            return self._across_a_restart(resource, drift)
        except NeedsCompanion as refusal:
            self._scheduler.take_early(self._step, refusal.family)
        return self._across_a_restart(resource, drift)

    def _across_a_restart(self, resource: Resource, drift: Drift) -> Outcome:
        """A write that was lost may still be on its way, unless Jenkins has restarted since."""
        turn = self._turn
        repeatable = self._step.kind.needs_controller and drift.action != "run"
        session = turn.jenkins.session if repeatable else None
        try:
            return resource.correct(turn, drift)
        except OutcomeUnknown:
            if session is None or turn.jenkins.session == session:
                raise
        self._run.fleet.controllers[self._step.target].forget()
        left = resource.inspect(turn)
        return Outcome() if left is None else resource.correct(turn, left)

    def _untouched(self, resource: Resource, before: Drift) -> bool:
        """After a failed write: whether it is certain that nothing changed."""
        with suppress(JenkinsCmError):
            if (after := self._compare_again(resource)) is not None:
                return (after.action, list(after.changes)) == (before.action, list(before.changes))
        return False

    def _forget_reads(self, drift: Drift) -> None:
        step, fleet = self._step, self._run.fleet
        if not step.kind.needs_controller:
            fleet.disk_changed()
        if step.kind.invalidates_cache or ANYTHING in (drift.effects or ()):
            everywhere = step.relations.run_once and not step.kind.needs_controller
            for name in fleet.controllers.keys() & (
                fleet.controllers if everywhere else [step.target]
            ):
                fleet.controllers[name].forget()

    def _explain(self, error: Exception) -> None:
        result, turn = self.result, self._turn
        if isinstance(error, NotReady):
            error = self._excused(error)
        if isinstance(error, NotYet):
            self._cannot_know(error)
            return
        if isinstance(error, NotRun) and turn.refresh_due and not self._step.relations.noop:
            # Skipping it would leave the refresh owed for good, behind a run that looks clean.
            error = ResourceError(
                f"it has a pending refresh, but {error}; give the value an alternative for when "
                "that result is `skipped`"
            )
        if isinstance(error, NotRun):
            result.status, result.message = "skipped", str(error)
            self._publish_idle(NoOutput(self._step.declared.name))
            return
        result.status, result.refreshed, self.blocks = "failed", False, True
        if isinstance(error, InputError) and error.problems:
            result.location = error.problems[0].location
            first = error.problems[0].message.removeprefix(f"{result.ref}: ")
            result.message = "\n".join([first, *map(str, error.problems[1:])])
        elif isinstance(error, JenkinsCmError):
            result.message = str(error)
            result.location = None if isinstance(error, ControllerUnusable) else result.location
            if self._step.from_casc and (key := getattr(error, "key", None)):
                result.location = line_of_key(self._step.written, key) or result.location
        else:
            result.message = describe_bug(error, with_text=not turn.is_secret())
        chosen = self._run.manifest.chosen
        used = (
            self._run.graph.uses.get(self._step, ())
            if len(chosen) < len(self._run.graph.steps)
            else ()
        )
        if omitted := [s.ref for group in used for s in group if s not in chosen]:
            result.message += f" (it reads from {min(omitted)}, which the filter leaves out)"

    def _excused(self, error: NotReady) -> Exception:
        """`NotYet` if earlier changes can bring all that it lacks; else a lack that none can."""
        assumed = []
        for lack in (error, *error.others):
            if source := self._run.effects.source(self._step, lack.needs):
                assumed.append(f"assuming that {source.ref} changes this: {lack}")
            elif not lack.needs and self._turn.comes_after(Pending.ANYTHING, declared=False):
                assumed.append(f"assuming that an earlier resource changes this: {lack}")
            else:
                return lack
        return NotYet("\n".join(assumed))

    def _cannot_know(self, error: Exception) -> None:
        """Something that it needs has not happened, so it is taken to change."""
        step, result, turn = self._step, self.result, self._turn
        guessing = self._run.planning and not isinstance(error, Withheld)
        action = likely_action(step, turn, self._values) if guessing else "update"
        drift = step.kind.plan_unknown(
            {**self._known(), "name": step.declared.name}, turn, Drift(action)
        )
        if drift is None:
            self._publish_idle()
        elif not guessing:
            result.status, result.message, self.blocks = "skipped", str(error), True
        elif step.kind.pure:
            result.message = f"{UNKNOWN} {error}"
            turn.publish_unknown()
        else:
            if drift.action == "delete":
                drift = replace(drift, losses=likely_losses(step, turn, self._values))
            else:
                check_write(step, self._known(), turn, {} if drift.action == "create" else None)
            result.action, result.message = drift.action, with_losses(str(error), drift.losses)
            result.changes = [] if drift.harmless else unknown_changes(step, self._unknown)
            self._submit(None, drift)
            self._leave(drift)
            if step.path and not step.relations.noop:
                self._run.fleet.disk.unknown.add(step.path)


def _alike_as_written(first: Step, second: Step) -> bool:
    """Whether two steps must come to the same, so that a `!command` need not run for each."""
    values = dict(first.declared.values)
    personal = any(value.tag in ("template", "fact") for value in deferred_in(values))
    return first.entry == second.entry and values == second.declared.values and not personal
