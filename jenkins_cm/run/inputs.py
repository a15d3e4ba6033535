"""The local files that a run depends on, and so must not purge."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from jenkins_cm.errors import JenkinsCmError
from jenkins_cm.local_paths import absolute
from jenkins_cm.manifest.catalog import Catalog
from jenkins_cm.manifest.deferred import Deferred, deferred_in
from jenkins_cm.manifest.inputs import files_read
from jenkins_cm.manifest.resolver import NO_ITEM, Resolver
from jenkins_cm.manifest.settings import ControllerBlock
from jenkins_cm.resources.fields import Mark, marked
from jenkins_cm.run.fleet import Fleet
from jenkins_cm.scalars import leaves


def inputs(catalog: Catalog, fleet: Fleet) -> set[Path]:
    """All that was read so far or is named anywhere, whatever a filter selects."""
    document = catalog.document
    found = {*catalog.disk.seen, *list(fleet.disk.seen)}
    found.update(Path(path).absolute() for path in fleet.options.own_files)
    for name, block in document.controllers.items():
        found.update(_named(catalog, [block.data, document.all_variables], name))
        for key in marked(ControllerBlock, Mark.INPUT_FILE):
            found.update(_paths(catalog, block.base, block.data.get(key), name))
    for step in catalog.steps:
        found.update(files_read(step, catalog))
        found.update(_named(catalog, dict(step.declared.values), step.controller, step.item))
    return found


def _named(catalog: Catalog, data: Any, controller: str, item: Any = NO_ITEM) -> Iterator[Path]:
    """The file of each `!file`, and each argument of a `!command`, which may be its script."""
    for value in deferred_in(data):
        if value.tag == "file":
            joined = Deferred("join", value.argument, value.location, value.base)
            yield from _paths(catalog, value.base, joined, controller, item)
        elif value.tag == "command":
            named = _paths(catalog, value.base, value.argument, controller, item)
            yield from filter(os.path.isfile, named)


def _paths(
    catalog: Catalog, base: Path, value: Any, controller: str, item: Any = NO_ITEM
) -> Iterator[Path]:
    resolver = Resolver(catalog.settled, catalog.redactor, controller, item)
    for leaf in leaves(value):
        with suppress(JenkinsCmError):
            if isinstance(path := resolver.resolve(leaf), str):
                yield absolute(base, path)
