"""A job or folder of any type, from its `config.xml`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Self

from pydantic import Field, model_validator

from jenkins_cm.change import Change
from jenkins_cm.config_xml import Element, serialise
from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.fields import InputFile
from jenkins_cm.resources.jobs import exporting
from jenkins_cm.resources.jobs.item import ItemResource
from jenkins_cm.resources.jobs.ownership import OwnerMark, mark_changes, mark_in, stamp, unmark
from jenkins_cm.resources.jobs.prune import undeclared_items
from jenkins_cm.resources.losses import Loss
from jenkins_cm.resources.providers.xml.declaration import Config, LiveConfig, parse_stored
from jenkins_cm.resources.turn import Export, Files, Turn
from jenkins_cm.resources.undeclared import Survey, Undeclared
from jenkins_cm.resources.undo import BackupSource, Kept, name_of


class Job(ItemResource):
    """A job or folder of any type, declared by its full path and its `config.xml`.

    The XML is the complete config: anything that it omits is removed from the live job. Defaults
    that Jenkins fills in do not count as drift. A folder keeps its credentials, views and children.
    A multibranch project keeps its branches, and a pipeline keeps what its Jenkinsfile set.

    The old config is backed up before an update or delete, for `jenkins-cm restore`. An entry with
    `enable` and no XML manages only whether the job is enabled.
    """

    heading = "Jobs and folders"
    example = """\
- job: Team
  config_file: folder.xml
- job: Team/app
  config_file: app.xml
  enable: true
  renamed_from: app
  ignore: [properties/hudson.security.AuthorizationMatrixProperty]
  secrets:
    authToken: !env APP_TRIGGER_TOKEN
- job: legacy
  ensure: absent
"""

    config: str | None = Field(None, description="The item's `config.xml`, as text.")
    config_file: InputFile | None = Field(None, description="A local file that contains the XML.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        sources = (self.config is not None) + (self.config_file is not None)
        if sources > 1:
            raise ValueError("give config or config_file, not both")
        needed = self.secrets or (self.enable is None and self.renamed_from is None)
        if needed and not sources and self.ensure == "present":
            raise ValueError("give its XML as config or config_file")
        return self

    def declared_xml(self, files: Files) -> str | bytes | None:
        return self.config if self.config_file is None else files.read_bytes(self.config_file)

    def manages_xml(self, *, new: bool) -> bool:
        given = self.config is not None or self.config_file is not None
        return given and super().manages_xml(new=new)

    def xml_file(self) -> str | None:
        return self.config_file

    @classmethod
    def list_live(cls, source: Export) -> Iterable[tuple[str, Element]]:
        return exporting.live_configs(source)

    @classmethod
    def entry(cls, source: Export, name: str, live: Element) -> dict[str, Any]:
        return exporting.entry(source, name, live)

    @classmethod
    def undeclared(cls, turn: Turn, survey: Survey, family: str) -> Iterable[Undeclared]:
        return undeclared_items(turn, survey, (_Orphan if survey.own_only else _Undeclared).removal)

    @classmethod
    def restoring(cls, source: BackupSource, kept: Kept) -> tuple[type[Resource], dict[str, Any]]:
        _, entry = super().restoring(source, kept)
        if kept.get("backup") == "update":
            root = exporting.own_part(parse_stored(entry["config"], name_of(kept)))
            entry["config"] = serialise(root)
        return _Restored, entry


class _Restored(Job):
    """It gets the owner mark that its backup has, or none, whatever the manifest's `owner` is."""

    def _backed_up_mark(self, files: Files) -> OwnerMark | None:
        root = self.declared_kind(files)
        return None if root is None else mark_in(root.findtext("description"))

    def detach(self, config: Config, root: Element, live: LiveConfig) -> list[Change]:
        mark = unmark(root)
        return mark_changes(mark, self._backed_up_mark(config.turn)) if config.is_managed else []

    def attach(self, config: Config, root: Element, live: LiveConfig | None) -> None:
        super().attach(config, root, live)
        unmark(root)
        if mark := self._backed_up_mark(config.turn):
            stamp(root, mark)


class _Undeclared(Job):
    """What it holds is pruned before it, which a plan only says."""

    def _going_along(self, turn: Turn, live: LiveConfig, *, final: bool) -> list[str]:
        forced = self.model_copy(update={"force": not final})
        return Job._going_along(forced, turn, live, final=final)


class _Orphan(Job):
    """The listing that found it is older than its turn."""

    def losses(self, turn: Turn, live: LiveConfig) -> Sequence[Loss]:
        if unmark(live.parsed()) is None:
            raise ResourceError("it is not pruned, since it lost its owner's mark during this run")
        return super().losses(turn, live)
