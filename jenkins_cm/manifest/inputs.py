"""Which facts and files a step reads and who gets its facts, as far as is known before the run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from jenkins_cm.errors import JenkinsCmError
from jenkins_cm.local_paths import absolute
from jenkins_cm.manifest import templates
from jenkins_cm.manifest.catalog import Catalog
from jenkins_cm.manifest.deferred import Bindings, Deferred, deferred_in, template_text
from jenkins_cm.manifest.entries import conditions_in
from jenkins_cm.manifest.remembering import by_identity
from jenkins_cm.manifest.resolver import Resolver
from jenkins_cm.manifest.scope import ANY_FACT
from jenkins_cm.manifest.steps import Step
from jenkins_cm.resources.fields import Mark, marked
from jenkins_cm.scalars import leaves
from jenkins_cm.secrets import is_secret_name

OTHER_CONTROLLERS = "controllers"


def fact_receivers(step: Step, selected: Sequence[str]) -> Sequence[str]:
    relations = step.relations
    if relations.delegate_to and (relations.delegate_facts or step.loads_variables):
        return [relations.delegate_to]
    return selected if relations.run_once else [step.controller]


def facts_read(step: Step, catalog: Catalog) -> set[str]:
    """Names; `ANY_FACT` for any of its own controller's, `OTHER_CONTROLLERS` for any at all."""
    names, values = _reach(step, catalog)
    for value in values:
        if value.tag == "fact" and isinstance(value.argument, str):
            names |= {value.argument, value.argument.partition(".")[0]}
        elif value.tag in ("fact", "template") and not isinstance(value.argument, str):
            names |= {ANY_FACT, OTHER_CONTROLLERS}
    if names & {"facts", "vars", "controller"}:
        names.add(ANY_FACT)
    return names - {"item", "facts", "vars", "controller"}


def files_read(step: Step, catalog: Catalog) -> Iterator[Path]:
    declared = step.declared
    values = {**declared.values, "name": declared.name}
    named = [(declared.base, values.get(key)) for key in marked(step.kind, Mark.INPUT_FILE)]
    if step.resource is None or step.when is not None:
        tagged = [value for value in _reach(step, catalog)[1] if value.tag == "file"]
        named += [(v.base, Deferred("join", v.argument, v.location, v.base)) for v in tagged]
    resolver = Resolver(catalog.settled, catalog.redactor, step.controller, step.item)
    for base, value in named:
        try:
            paths = leaves(resolver.resolve(value))
        except JenkinsCmError:
            continue
        yield from (absolute(base, path) for path in paths if isinstance(path, str))


def names_secret(step: Step, catalog: Catalog) -> bool:
    """Whether it can be seen, with nothing worked out, that a secret goes into its values."""
    return any(map(_is_secret, _reach(step, catalog)[1]))


def _is_secret(value: Deferred) -> bool:
    name = next(leaves(value.argument), None)
    secret_name = isinstance(name, str) and is_secret_name(name)
    return value.tag == "secret" or (value.tag == "env" and secret_name)


@by_identity
def _telling_tags(data: Any) -> list[Deferred]:
    """Those that read a fact or a file, and one that is secret."""
    tags = list(deferred_in(data))
    reading = [each for each in tags if each.tag in ("template", "fact", "file")]
    return [*reading, *islice(filter(_is_secret, tags), 1)]


def _tags_in(value: Any) -> Iterable[Deferred]:
    """Each item of a loop may read the same large variable."""
    return _telling_tags(value) if isinstance(value, dict | list) else deferred_in(value)


def _reach(step: Step, catalog: Catalog) -> tuple[set[str], list[Deferred]]:
    """The names that its expressions read and its telling tags, followed through variables."""
    variables = catalog.document.variables[step.controller]
    values = step.declared.values
    names: set[str] = set()
    found: list[Deferred] = []
    pending: list[Any] = [] if step.resource is not None else [dict(values)]

    followed: set[tuple[str, int]] = set()

    def read(
        compiled: templates.Compiled, bindings: Bindings, own: Sequence[str | None] = ()
    ) -> None:
        for name in compiled.names.difference(own):
            if (name, id(bindings)) not in followed:
                followed.add((name, id(bindings)))
                names.add(name)
                item = bindings.given.get("item", step.item)
                pending.append(item if name == "item" else bindings.among(variables).get(name))

    try:
        for compiled in conditions_in(step.when):
            read(compiled, step.bindings)
        for compiled in conditions_in([values.get(key) for key in step.kind.conditions]):
            read(compiled, step.bindings, ("result", step.kind.sets(step.declared)))
        pending.append(step.when)
        while pending:
            for value in _tags_in(pending.pop()):
                found.append(value)
                if (text := template_text(value)) is not None:
                    read(templates.template(text), value.bindings)
    except templates.TemplateFault:
        pass  # It has been reported with its line.
    return names, found
