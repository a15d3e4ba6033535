"""The program that Job Builder's interpreter runs: JSON requests in, JSON answers out.

It imports no package of jenkins-cm, which that interpreter may not have. It calls Job Builder's
library rather than its command, because the command opens a cache in the user's home, may ask the
controller for its plugins, and cannot say which files it read.
"""

from __future__ import annotations

import configparser
import contextlib
import fnmatch
import functools
import gc
import inspect
import json
import logging
import os
import runpy
import sys
import traceback
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

Json = dict[str, Any]
# Where its XML has none, Job Builder means the live one to stay.
LEFT_ALONE = ("disabled", "description")
observe = runpy.run_path(str(Path(__file__).parents[2] / "observing.py"))["observe"]


class Reads:
    """All that a rendering looks at, as it was just before: includes are known in no other way."""

    def __init__(self) -> None:
        self._busy = False
        self._code: dict[str, str | None] = {}
        self._seen: dict[tuple[str, str], str | None] = {}
        self.paths: list[str] = []
        """The user's files that were opened, in order."""
        # Before 3.11, pathlib does not call the functions that are replaced below.
        self.repeatable = sys.version_info >= (3, 11)
        """False once a rendering may differ though nothing that it was seen to look at does."""
        sys.addaudithook(self._heard)
        # Neither a look for a file nor one at a variable is audited.
        for holder, name, kind, place in (
            (os, "stat", "path", 0),
            (os, "lstat", "path", 0),
            (type(os.environ), "__getitem__", "variable", 1),
        ):
            setattr(holder, name, self._noting(getattr(holder, name), kind, place))

    def clear(self) -> None:
        """For the next request. Job Builder reads what it needs of its packages only once."""
        self.paths.clear()
        lasting = (key for key in self._seen if key[0] == "variable" or "-info" in key[1])
        self._seen = {key: self._seen[key] for key in lasting}

    def observed(self) -> list[tuple[str, str, str | None]] | None:
        """With the code that ran. None unless it is `repeatable`."""
        for folder in sys.path:
            self._note("listing", folder)  # Packages add modules to Job Builder.
        self._busy = True
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__") or ""
            own = name.partition(".")[0] not in getattr(sys, "stdlib_module_names", ())
            if own and file.endswith(".py") and file not in self._code:
                self._code[file] = observe("file", file, {})
        self._busy = False
        seen = {**self._seen, **{("file", file): each for file, each in self._code.items()}}
        return [(*key, each) for key, each in seen.items()] if self.repeatable else None

    def _noting(self, function: Any, kind: str, place: int) -> Any:
        def noting(*arguments: Any, **named: Any) -> Any:
            self._note(kind, arguments[place] if arguments[place:] else None)
            return function(*arguments, **named)

        return noting

    def _heard(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self._busy:
            return
        if event == "open" and isinstance(arguments[0], (str, os.PathLike)):
            if "__pycache__" in str(arguments[0]):
                return
            path = os.path.join(os.getcwd(), arguments[0])  # After a link, `..` is not its folder.
            if not path.endswith((".py", ".pyc")) and "-info" + os.sep not in path:
                self.paths.append((os.path.realpath if ".." in path else os.path.abspath)(path))
            if os.path.exists(path) and not os.path.isfile(path):
                self.repeatable = False  # A pipe can be read only once.
            else:
                self._note("file", path)
        elif event in ("os.listdir", "os.scandir"):
            self._note("listing", arguments[0] or ".")

    def _note(self, kind: str, subject: Any) -> None:
        if self._busy or not isinstance(subject, (str, os.PathLike)):
            return
        self._busy = True
        try:
            key = kind, str(subject) if kind == "variable" else os.path.join(os.getcwd(), subject)
            if key not in self._seen:
                self._seen[key] = observe(*key, os.environ)
        finally:
            self._busy = False


def cache_lookups() -> None:
    """Job Builder finds its entry points, and reads their signatures, anew for every job."""
    import pkg_resources
    from jenkins_jobs import registry

    registry.getargspec = functools.cache(inspect.getfullargspec)
    find, load = pkg_resources.iter_entry_points, pkg_resources.EntryPoint.resolve
    pkg_resources.iter_entry_points = functools.cache(
        lambda group, name=None: list(find(group, name))
    )
    pkg_resources.EntryPoint.load = functools.cache(lambda entry: load(entry))


def merge_every_key() -> None:
    """Give `<<` the meaning that it has up to PyYAML 6.0.3, whichever version is installed.

    Estates rely on several `<<` in one mapping, and 6.0.5 drops all but the last without a word.
    """
    import yaml

    def flatten(loader: Any, node: Any) -> None:
        merges = [value for key, value in node.value if key.tag == "tag:yaml.org,2002:merge"]
        own = [pair for pair in node.value if pair[0].tag != "tag:yaml.org,2002:merge"]
        for key, _ in own:
            key.tag = key.tag.replace("tag:yaml.org,2002:value", "tag:yaml.org,2002:str")
        node.value = own
        inherited = {}
        for merge in merges:
            # A later `<<` beats an earlier one, but within one list the first mapping wins.
            for source in reversed(merge.value) if merge.id == "sequence" else [merge]:
                if source.id != "mapping":
                    fault = "<< takes a mapping, or a list of mappings"
                    raise yaml.constructor.ConstructorError(None, None, fault, source.start_mark)
                flatten(loader, source)
                for key, value in source.value:
                    inherited[(key.tag, key.value) if key.id == "scalar" else key] = key, value
        node.value = [*inherited.values(), *own]

    yaml.constructor.SafeConstructor.flatten_mapping = flatten  # type: ignore[method-assign,assignment]


def refuse_empty_names() -> None:
    """Job Builder takes a `name:` with nothing after it for the text "None"."""
    from jenkins_jobs.errors import JenkinsJobsException
    from jenkins_jobs.loc_loader import LocDict

    pop = LocDict.pop_required_loc_string

    def checked(data: Any, key: str) -> Any:
        if key == "name" and key in data and data[key] in (None, ""):
            raise JenkinsJobsException("'name' is empty", pos=data.key_pos.get(key, data.pos))
        return pop(data, key)

    LocDict.pop_required_loc_string = checked


def configuration(conf: str | None) -> Any:
    from jenkins_jobs.config import JJBConfig

    class Config(JJBConfig):  # type: ignore[misc]
        def _read_config_file(self, name: str) -> Any:
            file = super()._read_config_file(name)
            file.reconfigure(encoding="utf-8-sig")
            return file

    return Config(conf)


def sources(request: Json, config: Any) -> list[Path]:
    from jenkins_jobs.utils import recurse_path

    recursive = config.recursive if request["recursive"] is None else request["recursive"]
    exclude = config.excludes if request["exclude"] is None else request["exclude"]
    return [
        Path(found)
        for path in request["paths"]
        for found in (recurse_path(path, exclude) if recursive and os.path.isdir(path) else [path])
    ]


def plugins(path: str | None) -> list[Any]:
    import yaml
    from jenkins.plugins import Plugin

    if path is None:
        return []
    with open(path, "rb") as file:
        found = yaml.load(file, yaml.BaseLoader)  # It keeps `1.10` as typed.
    if not isinstance(found, list) or not all(
        isinstance(plugin, dict) and isinstance(plugin.get("version"), str) for plugin in found
    ):
        raise ValueError("expected a list of plugins, each with shortName, longName and version")
    return [Plugin(**plugin) for plugin in found]


def render(request: Json, answer: Json) -> None:
    from jenkins_jobs.loader import load_files
    from jenkins_jobs.registry import ModuleRegistry
    from jenkins_jobs.roots import Roots
    from jenkins_jobs.xml_config import XmlJobGenerator, XmlViewGenerator

    config = configuration(request["conf"])
    answer["allow_duplicates"] = config.yamlparser["allow_duplicates"]
    answer["has_filters"] = bool(config.yamlparser.get("filter_modules"))
    paths = sources(request, config)
    answer["searched"] += map(str, paths)
    registry = ModuleRegistry(config, plugins(request["plugins_info"]))
    roots = Roots(config)
    load_files(config, roots, paths)
    registry.set_macros(roots.macros)

    def chosen(kind: str, items: list[Any]) -> list[Any]:
        if config.builder["update"] not in (None, "all", kind):
            return []
        globs = request["names"] or ["*"]
        return [item for item in items if any(fnmatch.fnmatch(item.name, glob) for glob in globs)]

    jobs, views = chosen("jobs", roots.generate_jobs()), chosen("views", roots.generate_views())
    for kind, items, generator in (
        ("jobs", jobs, XmlJobGenerator(registry)),
        ("views", views, XmlViewGenerator(registry)),
    ):
        for item in items:
            try:
                if kind == "jobs":
                    registry.amend_job_dicts([item])
                (made,) = generator.generateXML([item])
                text = ElementTree.tostring(made.xml, encoding="unicode")
            except Exception as error:
                answer["problems"].append(problem(error, item.context, None))
            else:
                left = [tag for tag in LEFT_ALONE if made.xml.find(tag) is None]
                pos = item.context[-1].pos  # That of its `job` or `job-template`.
                answer[kind].append([str(made.name), text, left, str(pos.path), pos.line + 1])
    filters = (sys.modules.get(name) for name in config.yamlparser.get("filter_modules", ()))
    answer["read"] += [module.__file__ for module in filters if module and module.__file__]


def component_at_fault(error: BaseException) -> Any:
    """The position of the builder, trigger or the like in hand, which many errors leave out."""
    while error.__context__:
        error = error.__context__
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    return [None, *filter(None, (frame.f_locals.get("component_pos") for frame in frames))][-1]


def problem(error: Exception, context: list[Any], last_read: str | None) -> Json:
    """Where and what, without the line itself: Job Builder would quote it, password and all."""
    import yaml
    from jenkins_jobs.errors import JenkinsJobsException

    file, line, message = last_read, 0, f"{type(error).__name__}: {error}"
    steps = [(step.pos, step.message) for step in getattr(error, "ctx", None) or context]
    steps.append((component_at_fault(error), ""))
    if isinstance(error, JenkinsJobsException):
        message = str(error.message)
        if message.startswith("The topmost collection"):  # It goes on to quote the whole file.
            message = "this is not Job Builder YAML, which is a list; move it or narrow the path"
        steps.append((error.pos, ""))
    elif isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        file, line = str(error.problem_mark.name), error.problem_mark.line + 1
        message = ", ".join(filter(None, (error.context, error.problem)))
    elif isinstance(error, configparser.Error):
        line = getattr(error, "lineno", 0) or getattr(error, "errors", [[0]])[0][0]
        message = f"not a valid INI file ({type(error).__name__})"
    elif isinstance(error, UnicodeError):
        message = "Job Builder reads only UTF-8; save the file in that encoding"
    elif isinstance(error, KeyError):
        message = f"the key {error} is missing, or is not a value that Job Builder knows"
    elif isinstance(error, RecursionError):
        message = "a macro, a variable or an include refers to itself"
    trail = [(str(pos.path), pos.line + 1, text) for pos, text in steps if pos]
    for path, number, _ in trail:
        if os.path.isfile(path):
            file, line = path, number
    return {"file": file, "line": line, "message": message, "trail": [s for s in trail if s[2]]}


def has_other_modules() -> bool:
    import pkg_resources

    others = (each for each in pkg_resources.working_set if each.key != "jenkins-job-builder")
    return any(name.startswith("jenkins_jobs.") for one in others for name in one.get_entry_map())


def answer_to(request: Json, reads: Reads) -> Json:
    """Macros, defaults and anchors belong to one request. Only Job Builder's code is shared."""
    answer: Json = {"jobs": [], "views": [], "problems": [], "read": [], "searched": []}
    reads.clear()
    try:
        with contextlib.redirect_stdout(sys.stderr):  # A plug-in module may print.
            render(request, answer)
    except Exception as error:
        answer["problems"].append(problem(error, [], reads.paths[-1] if reads.paths else None))
    answer["read"] += dict.fromkeys(reads.paths)
    # Code that is not Job Builder's may ask anything: a clock, a server, another program.
    reads.repeatable &= not (answer.pop("has_filters", False) or has_other_modules())
    answer["observed"] = reads.observed()
    return answer


def main() -> None:
    requests = json.load(sys.stdin)
    logging.disable(logging.CRITICAL)
    # Rendering makes millions of small objects and keeps most, so collecting only costs time.
    gc.disable()
    try:
        import jenkins_jobs.roots  # noqa: F401

        cache_lookups()
        merge_every_key()
        refuse_empty_names()
    except ImportError as error:
        sys.stdout.write(json.dumps({"unusable": str(error)}))
        return
    reads = Reads()
    answers: list[Json] = []
    for request in requests:
        if answers:
            gc.collect(0)  # What the last request left.
        answers.append(answer_to(request, reads))
    sys.stdout.write(json.dumps({"answers": answers}))


if __name__ == "__main__":
    main()
