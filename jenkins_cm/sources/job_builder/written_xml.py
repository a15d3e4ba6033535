"""The jobs and views in a folder of XML, from `jenkins-jobs test -o` or another generator."""

from __future__ import annotations

from pathlib import Path

from jenkins_cm import config_xml
from jenkins_cm.config_xml import Element
from jenkins_cm.decoding import decode_xml
from jenkins_cm.errors import InputError, Location, Problem
from jenkins_cm.local_paths import shown
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.jobs.ownership import JOB_BUILDER_MARK
from jenkins_cm.resources.turn import Files
from jenkins_cm.sources.job_builder.driver import LEFT_ALONE
from jenkins_cm.sources.job_builder.folder import Folder, ends_in_xml, is_xml
from jenkins_cm.sources.job_builder.rendering import Rendered
from jenkins_cm.sources.xml_source import FAMILIES

_AGAIN = "generate it again, remove it, or put it in `exclude`"
_FLAT_FOLDER = (
    "is the XML of a folder, and `jenkins-jobs test -o` fails at the first job in a folder; run "
    "that command with --config-xml"
)


def read_folder(files: Files, folder: Folder, problems: list[Problem]) -> list[Rendered]:
    if folder.faults:
        raise folder.faults[0]

    def doubt(path: Path, sign: str) -> None:
        files.remark(Problem(Location(shown(path)), f"this {sign}"))
        files.note_gap(f"{shown(path)} {sign}", *FAMILIES)

    found = []
    bare_names = any(not ends_in_xml(path) and is_xml(path) for path in folder.files)
    for path in folder.files:
        files.note(path)
        # Job Builder opens a file before it has the text, so if it is stopped, one is left empty.
        if not is_xml(path) or not (data := files.read_bytes(path)).strip():
            doubt(path, f"holds no XML; {_AGAIN}")
            continue
        try:
            xml = decode_xml(data, shown(path))
            root = config_xml.parse_declared(xml, shown(path))
            found.append(_item(xml, root, path, folder.path, bare_names=bare_names))
        except InputError as error:
            problems += error.problems
            continue
        if not ends_in_xml(path) and config_xml.kind(root) == "folder":
            doubt(path, _FLAT_FOLDER)
    for path in folder.empty:
        doubt(path, f"holds no XML; {_AGAIN}")
    if folder.has_changed():
        doubt(folder.path, "changed while it was read; run again when it is written")
    _note_overwritten(files, found)
    return found


def _note_overwritten(files: Files, found: list[Rendered]) -> None:
    """Jobs and views share the names of the files, and the views are written last."""
    folders = {folder for item in found for folder in paths.ancestors(item.name)}
    for view in (item for item in found if item.family == "view"):
        sign = (
            "is a view, and Job Builder writes a view over the job or folder of the same name; "
            f"rename the view, or give job:{view.name} an entry of its own"
        )
        files.note_gap(f"{view.location.file} {sign}", "job", identity=paths.key(view.name))
        if view.name in folders:
            files.remark(Problem(view.location, f"this {sign}"))


def _item(xml: str, root: Element, path: Path, top: Path, *, bare_names: bool) -> Rendered:
    where = Location(shown(path), getattr(root, "sourceline", 0))
    if (family := config_xml.family(root)) is None:
        raise InputError.at(
            where,
            f"<{root.tag}> is not known as a job or a view; put this file in `exclude`, and if it "
            "is one, give it to a `job` or `view` as `config_file`",
        )
    name = path.relative_to(top)
    if path.name.lower() == "config.xml":
        name = name.parent
    # Job Builder adds no ending, so among its other files, `check-pom.xml` is a job's whole name.
    elif ends_in_xml(path) and not (bare_names and _is_marked(root)):
        name = name.with_suffix("")
    if not name.parts:
        raise InputError.at(
            where,
            f"this {family} takes its name from its folder; give the folder above {shown(top)}",
        )
    left_alone = [tag for tag in LEFT_ALONE if root.find(tag) is None]
    return Rendered(family, name.as_posix(), xml, left_alone, where)


def _is_marked(root: Element) -> bool:
    return JOB_BUILDER_MARK in config_xml.get_text(root.find("description"))
