"""Finds the names that nothing defines and the values past a limit, which would fail their turn."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from jenkins_cm.errors import InputError, JenkinsCmError, Problem
from jenkins_cm.manifest.catalog import Catalog
from jenkins_cm.manifest.deferred import deferred_in
from jenkins_cm.manifest.resolver import BUILT_IN_FACTS, Resolver
from jenkins_cm.manifest.steps import Step


def undefined_names(step: Step, catalog: Catalog) -> Iterator[Problem]:
    """An unset environment variable is not one: a manifest is often checked without its secrets."""
    if step.when is not None:
        # The condition may be there to keep the values from being read.
        yield from _tried(step, catalog, "when", partial(Resolver.holds, condition=step.when))
    elif step.resource is None and not step.ruled_out:
        for attribute, value in step.declared.values.items():
            yield from _tried(step, catalog, attribute, partial(Resolver.resolve, value=value))
        for tagged in deferred_in(dict(step.declared.values)):
            name = tagged.argument
            if tagged.tag == "fact" and isinstance(name, str) and _never_set(name, catalog):
                yield Problem(tagged.location, f"{step.ref}: !fact: no resource sets '{name}'")


def _tried(
    step: Step, catalog: Catalog, key: str, use: Callable[[Resolver], object]
) -> Iterator[Problem]:
    resolver = Resolver(
        catalog.settled, catalog.redactor, step.controller, step.item, step.bindings
    )
    try:
        use(resolver)
    except JenkinsCmError as error:
        if resolver.doomed and isinstance(error, InputError):
            yield from error.problems
        elif resolver.doomed:
            yield Problem(step.at(key), f"{key}: {error}")


def _never_set(path: str, catalog: Catalog) -> bool:
    names = {path, path.partition(".")[0]}
    return names.isdisjoint(BUILT_IN_FACTS) and not any(map(catalog.settled.may_be_set, names))
