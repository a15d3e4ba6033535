"""A manifest file and those that it includes, read into one document."""

from __future__ import annotations

import glob
import os
from collections import ChainMap, Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jenkins_cm.decoding import decode
from jenkins_cm.errors import (
    InputError,
    JenkinsCmError,
    Location,
    Problem,
    ResourceError,
    backslashes,
)
from jenkins_cm.local_paths import absolute, shown
from jenkins_cm.manifest.checking import checked
from jenkins_cm.manifest.deferred import UNBOUND, Bindings, NotYet, deferred_in
from jenkins_cm.manifest.files import Disk
from jenkins_cm.manifest.gaps import Gap, cut_off, may_read, words_read
from jenkins_cm.manifest.resolver import Resolver
from jenkins_cm.manifest.scope import Scope
from jenkins_cm.manifest.settings import ControllerBlock, Include, Prune, TopLevel
from jenkins_cm.manifest.stray_keys import cut_secrets
from jenkins_cm.manifest.yaml_reader import MAX_MANIFEST_BYTES, Map, locate, parse_yaml, without
from jenkins_cm.redaction import Redactor
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.registry import BY_SUFFIX, CASC
from jenkins_cm.resources.values.shorthand import listed

DEFAULT_CONTROLLER = "default"
MAX_INCLUDE_DEPTH = 16
MAX_BOUND_FILES = 10_000

_JCASC_KEYS = {"jenkins", "unclassified", "tool", "security", "appearance", "configuration-as-code"}
_JCASC_ONLY_KEYS = {"credentials", "jobs", "groovy", "globalcredentialsconfiguration"}
"""A manifest may have one of these by mistake, so they count only where there is no other."""
_JOB_BUILDER_KEYS = {"job", "job-template", "job-group", "project", "defaults", "builder", "view"}
RESERVED_NAMES = ("item", "controller", "controllers", "facts", "vars")


@dataclass(frozen=True, slots=True)
class Written:
    """Some manifest data, and where it stands."""

    data: Any
    base: Path
    location: Location
    kind: type[Resource] | None = None
    """For an entry that puts a backup back: the class that takes it, in place of its type's."""
    bindings: Bindings = UNBOUND


@dataclass(slots=True)
class Document:
    path: Path
    controllers: dict[str, Written] = field(default_factory=dict)
    variables: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each controller: the manifest's, then its own, then those of the command line."""
    bindings: list[Bindings] = field(default_factory=list)
    """The variables of each include that has some."""
    entries: list[Written] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    """The manifest, and each file that it includes."""
    warnings: list[Problem] = field(default_factory=list)
    """What can be read, but is unlikely to mean what was intended."""
    owner: str | None = None
    prune: Prune = field(default_factory=lambda: Prune.model_construct(enable=False))
    strict: bool = False
    """The default of the attribute `strict`, in each entry that is written in a manifest."""
    allowed: list[str] = field(default_factory=list)
    """Patterns of what may be live and undeclared."""
    in_order: bool = False
    """Its entries keep their places, and do not all wait for an implicit one, such as a restart."""

    @property
    def all_variables(self) -> list[Any]:
        """The values of every controller's and every include's."""
        bound = ([each.given, each.defaults] for each in self.bindings)
        return [*self.variables.values(), *bound]


def read_document(
    path: Path, disk: Disk, redactor: Redactor, overrides: Mapping[str, Any], found: list[Problem]
) -> Document:
    reader = _Reader(Document(path), disk, redactor, overrides, found)
    try:
        reader.file(path, ())
    except ResourceError as error:
        raise JenkinsCmError(str(error)) from None
    except InputError as error:
        raise InputError([*found, *error.problems]) from None
    return reader.finish()


def bare_document(base: Path) -> Document:
    """For commands that work without a manifest: one controller, from the environment."""
    nowhere = Written({}, base, Location("the environment"))
    return Document(base, {DEFAULT_CONTROLLER: nowhere}, {DEFAULT_CONTROLLER: {}})


class _Reader:
    def __init__(
        self,
        document: Document,
        disk: Disk,
        redactor: Redactor,
        overrides: Mapping[str, Any],
        problems: list[Problem],
    ) -> None:
        self._document, self._disk, self._redactor = document, disk, redactor
        self._overrides, self._problems = overrides, problems
        self._variables: dict[str, Any] = {}
        self._read: set[tuple[str, int]] = set()
        """Each file is read once for each include with variables, and once without."""
        self._bound_files = 0
        self._invariant: set[tuple[str, int]] = set()
        """The entries that read none of those variables, and so are declared only once."""
        self._given: dict[str, Location] = {}
        self._data: dict[Path, Map] = {}

    def file(self, path: Path, including: tuple[str, ...], bindings: Bindings = UNBOUND) -> None:
        real = os.path.realpath(path)
        self._read.add((real, id(bindings)))
        problems: list[Problem] = []
        warnings: list[Problem] = []
        is_glob = not os.path.lexists(path) and bool(self._disk.matches(Path(), str(path)))
        several = not including and (is_glob or os.path.isdir(path) or path.suffix in BY_SUFFIX)
        content = b"" if several else self._disk.read(path, MAX_MANIFEST_BYTES)
        text = decode(content, shown(path))
        data = parse_yaml(text, path, problems, warnings, bindings=bindings)
        if several or (not including and _is_casc(data)):
            base = next((each for each in path.parents if os.path.isdir(each)), path)
            name = os.path.relpath(path, base)
            source = CASC if os.path.isdir(path) else BY_SUFFIX.get(path.suffix, CASC)
            self._document.entries.append(Written({source: name}, base, Location(shown(path), 1)))
            return
        self._problems += problems
        self._document.warnings += warnings
        for value in deferred_in(data) if "!" in text else ():
            value.observe(self._disk.observations)
        for rest in cut_secrets(data) if self._document.warnings else ():
            self._redactor.add(rest)
        if path not in self._data:
            self._document.files.append(path)
        if isinstance(data, Map | None) and (sign := cut_off(data or {}, content)):
            self._disk.gaps.append(Gap(f"{shown(path)} {sign}", file=shown(path)))
        if data is None and including:
            return
        data = self._data[path] = _manifest_data(data, Location(shown(path), 1))
        # A file's variables beat those of the files that it includes.
        own = self._own_variables(data)
        variables = self._variables if bindings is UNBOUND else bindings.defaults
        variables |= {name: value for name, value in own.items() if name not in variables}
        top = self._sound_part(data)
        for number, each in enumerate(top.include):
            where = locate(data, ("include", number), data.location)
            each = Include(file=each or ".") if isinstance(each, str) else each
            inner = self._bound(each.vars, bindings, where) if each.vars else bindings
            self._include(each.file, path.parent, where, (*including, real), inner)
        self._settings(top, data, path.parent)
        resources = data.get("resources")
        for number, entry in enumerate(resources if isinstance(resources, list) else ()):
            if including and (bindings is UNBOUND or not may_read(entry, bindings.among({}))):
                if (real, number) in self._invariant:
                    continue
                self._invariant.add((real, number))
            where = locate(resources, (number,), data.location)
            self._document.entries.append(Written(entry, path.parent, where, None, bindings))

    def _bound(self, given: Mapping[str, Any], outer: Bindings, where: Location) -> Bindings:
        for name in (name for name in RESERVED_NAMES if name in given):
            self._report(where, f"'{name}' is reserved; rename it")
        given = {name: self._overrides.get(name, value) for name, value in given.items()}
        self._document.bindings.append(
            Bindings({**outer.given, **given}, {**outer.defaults}, where)
        )
        return self._document.bindings[-1]

    def finish(self) -> Document:
        document = self._document
        if not document.controllers:
            where = Location(shown(document.path), 1)
            document.controllers[DEFAULT_CONTROLLER] = Written({}, document.path.parent, where)
        for name, block in document.controllers.items():
            own = self._own_variables(block.data)
            document.variables[name] = {**self._variables, **own, **self._overrides}
        if document.prune.enable and document.prune.types is None and not document.owner:
            self._report(
                self._given["prune"],
                "prune needs an `owner`, to identify the jobs of this manifest",
            )
        self._disk.gaps += map(
            Gap, self._lost_resources() if self._data and not self._disk.gaps else ()
        )
        return document

    def _lost_resources(self) -> Iterator[str]:
        """A file with no `resources` may be one of settings, or be cut off before its list."""
        advice = "add `resources: []` if that is meant"
        if not any("resources" in data for data in self._data.values()):
            yield f"{shown(self._document.path)} has no `resources`; {advice}"
            return
        doubted = {
            path: data
            for path, data in self._data.items()
            if "resources" not in data and list(data)[-1:] == ["vars"]
        }
        read = {path: _words(data) for path, data in self._data.items()} if doubted else {}
        readers = Counter(word for words in read.values() for word in words)
        for path, data in doubted.items():
            names = ["vars", *(data["vars"] if isinstance(data["vars"], Map) else ())]
            elsewhere = any(readers[name] > (name in read[path]) for name in names)
            if not elsewhere and _words(without(data, ["vars"])).isdisjoint(names):
                yield (
                    f"{shown(path)} has no `resources`, and ends in variables that nothing "
                    f"reads; {advice}"
                )

    def _own_variables(self, data: Mapping[str, Any]) -> dict[str, Any]:
        own = data.get("vars")
        if not isinstance(own, Map):
            return {}
        for name in (name for name in RESERVED_NAMES if name in own):
            self._report(locate(own, (name,), own.location), f"'{name}' is reserved; rename it")
        return own

    def _sound_part(self, data: Map) -> TopLevel:
        values = dict(data)
        if isinstance(values.get("resources"), list):
            del values["resources"]  # Each entry is checked by itself.
        scope = Scope({DEFAULT_CONTROLLER: ChainMap(dict(self._overrides), self._variables)})
        resolver = Resolver(scope, self._redactor, DEFAULT_CONTROLLER)
        for key in ("include", "owner", "prune", "strict", "unmanaged"):
            try:
                value = data.get(key)
                values[key] = (
                    _includes(value, resolver) if key == "include" else resolver.resolve(value)
                )
            except InputError as error:
                self._problems += error.problems
                del values[key]
            except NotYet as error:
                self._report(
                    locate(data, (key,), data.location),
                    f"{key} must be known before the run: {error}",
                )
                del values[key]
        sound = {}
        for key, value in values.items():
            try:
                _top_level({key: value}, data)
                sound[key] = value
            except InputError as error:
                where = locate(data, (key,), data.location)
                self._problems += error.problems or [
                    Problem(where, f"{key} cannot be a tagged value")
                ]
        return _top_level(sound, data)

    def _include(
        self,
        pattern: str,
        base: Path,
        where: Location,
        including: tuple[str, ...],
        bindings: Bindings,
    ) -> None:
        if len(including) > MAX_INCLUDE_DEPTH:
            self._report(where, f"includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}")
            return
        paths = [absolute(base, pattern)]
        self._disk.observations.look("path", str(paths[0]))
        is_glob = glob.has_magic(pattern) and not os.path.exists(paths[0])
        if is_glob:
            paths = self._disk.matches(base, pattern)
            if not paths:
                # With `prune`, a mistyped glob would otherwise remove every job that it brought.
                self._report(where, f"include: '{pattern}' matches no file{backslashes(pattern)}")
        for path in paths:
            try:
                self._disk.observations.look("path", str(path))
                real = os.path.realpath(path)
                if real in including and not is_glob:
                    self._report(where, f"include: {shown(path)} includes itself through this line")
                elif real not in including and (real, id(bindings)) not in self._read:
                    self._count(bindings, where)
                    self.file(path, including, bindings)
            except (ResourceError, ValueError) as error:
                self._report(where, f"include: {error}")

    def _count(self, bindings: Bindings, where: Location) -> None:
        """Files that include each other several times multiply."""
        self._bound_files += bindings is not UNBOUND
        if self._bound_files > MAX_BOUND_FILES:
            limit = f"the limit of {MAX_BOUND_FILES:,} files that are read with variables"
            raise InputError.at(where, f"include: past {limit}")

    def _settings(self, top: TopLevel, data: Map, base: Path) -> None:
        document = self._document
        given = top.model_fields_set
        for key in sorted(given & {"controller", "controllers", "owner", "prune", "strict"}):
            where = locate(data, (key,), data.location)
            if earlier := self._given.get(key.removesuffix("s")):
                self._report(where, f"{key} is already set at {earlier}; keep one of the two")
            self._given[key.removesuffix("s")] = where
        document.owner = top.owner or document.owner
        document.strict |= top.strict
        document.allowed += top.unmanaged.allow if top.unmanaged else ()
        if "prune" in given:
            document.prune = top.prune if isinstance(top.prune, Prune) else Prune(enable=top.prune)
        blocks = {DEFAULT_CONTROLLER: data["controller"]} if "controller" in given else {}
        for name, block in (data["controllers"] if "controllers" in given else blocks).items():
            where = getattr(block, "location", self._given["controller"])
            document.controllers[name] = Written(block or {}, base, where)
            try:
                checked(
                    ControllerBlock,
                    block or {},
                    block,
                    where,
                    subject=f"controller {name}",
                    keeps_deferred=["vars"],
                )
            except InputError as error:
                self._problems += error.problems

    def _report(self, where: Location, message: str) -> None:
        self._problems.append(Problem(where, message))


def _words(data: Any) -> set[str]:
    """A template whose text is not yet known may read any variable, as `vars` does."""
    words = words_read(data)
    return {"vars"} if words is None else words


def _includes(value: Any, resolver: Resolver) -> Any:
    """With the paths worked out. The variables stay deferred, like any others."""
    before, found = resolver.secrets_used, _unfolded(value, resolver)
    if resolver.secrets_used > before and any(isinstance(each, dict) for each in listed(found)):
        message = (
            "include: these variables would not be treated as secrets; put the tag on each "
            "variable instead"
        )
        raise InputError.at(value.location, message)
    if isinstance(found, list):
        return [_includes(each, resolver) for each in found]
    if not isinstance(found, dict):
        return found
    return {
        key: _variables(item, resolver) if key == "vars" else resolver.resolve(item)
        for key, item in found.items()
        if (key, item) != ("vars", None)
    }


def _variables(value: Any, resolver: Resolver) -> Any:
    before, found = resolver.secrets_used, _unfolded(value, resolver)
    if resolver.secrets_used > before and isinstance(found, dict):
        return {name: value.secret(item) for name, item in found.items()}
    return found


def _unfolded(value: Any, resolver: Resolver) -> Any:
    try:
        return resolver.unfolded(value)
    except ResourceError as error:
        raise InputError.at(value.location, f"!{value.tag}: {error}") from None


def _top_level(values: dict[str, Any], data: Map) -> TopLevel:
    open_ended = ("controller", "controllers", "vars", "include", "resources")
    return checked(
        TopLevel, values, data, data.location, subject="manifest", keeps_deferred=open_ended
    )


def _is_casc(data: Any) -> bool:
    """Or the values of Jenkins' Helm chart, which hold such files."""
    if not isinstance(data, Map) or "resources" in data:
        return False
    keys = {key.lower() for key in data if not key.startswith("x-")}
    parts = (data.get(key) for key in ("controller", "master"))
    helm = any(isinstance(part, dict) and "JCasC" in part for part in parts)
    return helm or not keys.isdisjoint(_JCASC_KEYS) or (bool(keys) and keys <= _JCASC_ONLY_KEYS)


def _manifest_data(data: Any, start: Location) -> Map:
    """The top-level mapping, unless the file is plainly something else."""
    if data is None:
        raise InputError.at(start, "the manifest is empty; it needs a list under `resources:`")
    if isinstance(data, list) and any(
        isinstance(entry, dict) and isinstance(entry.get(key), dict)
        for entry in data
        for key in _JOB_BUILDER_KEYS
    ):
        advice = "name it in a manifest, as `- job_builder: PATH` under `resources:`"
        raise InputError.at(start, f"this is a Job Builder file; {advice}")
    if not isinstance(data, Map):
        raise InputError.at(start, "a manifest is a mapping, with its list under `resources:`")
    if _is_casc(data):
        advice = f"name it under `resources:`, as `- {CASC}: PATH`"
        raise InputError.at(start, f"this is a Configuration as Code (JCasC) file; {advice}")
    ignored = [key for key in data if key.startswith(("x-", ".", "$schema"))]
    return without(
        data, [*ignored, *(key for key in TopLevel.model_fields if data.get(key) is None)]
    )
