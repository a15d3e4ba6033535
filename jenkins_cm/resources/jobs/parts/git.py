"""Git, as the place of a pipeline's script and as a multibranch project's source of branches."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from jenkins_cm.config_xml import Element
from jenkins_cm.config_xml.editing import drop, entries, fill, part, put, text_at
from jenkins_cm.resources.base import Attributes
from jenkins_cm.resources.values.pulling import UNSAYABLE, Found
from jenkins_cm.resources.values.shorthand import Filled, SpaceSeparated, by_url

_SOURCE = "jenkins.plugins.git.GitSCMSource"
_BRANCHES = "jenkins.plugins.git.traits.BranchDiscoveryTrait"
_TAGS = "jenkins.plugins.git.traits.TagDiscoveryTrait"
_WILDCARDS = "jenkins.scm.impl.trait.WildcardSCMHeadFilterTrait"
_REGEX = "jenkins.scm.impl.trait.RegexSCMHeadFilterTrait"


class Repository(Attributes):
    url: Filled = Field(description="The repository's URL, as for `git clone`.")
    credentials_id: str | None = Field(
        None, description='The id of the credential to use, or `""` for none.'
    )


class Checkout(Repository):
    """The repository and branch that hold a pipeline's script."""

    branch: Filled | None = Field(
        None,
        description="A branch name, or any branch specifier of the Git plugin. Default for a new "
        "job: `main`.",
    )
    lightweight: bool | None = Field(
        None,
        description="Fetch only the script, without a full checkout. Default for a new job: "
        "`true`.",
    )

    def edit(self, definition: Element) -> None:
        scm = part(definition, "scm", "hudson.plugins.git.GitSCM")
        put(scm, "configVersion", 2)
        remote = part(part(scm, "userRemoteConfigs"), "hudson.plugins.git.UserRemoteConfig")
        put(remote, "url", self.url.strip())
        put(remote, "credentialsId", self.credentials_id)
        branches = part(scm, "branches")
        first = part(branches, "hudson.plugins.git.BranchSpec")
        if self.branch is not None and len(entries(branches)) > 1:
            fill(branches, [first])
        branch = (self.branch or "").strip() or None
        # The web form proposes `*/main`, which is the same branch.
        if branch is None or first.findtext("name") != f"*/{branch}":
            put(first, "name", branch, "main")
        put(scm, "doGenerateSubmoduleConfigurations", None, False)
        part(scm, "extensions")
        put(definition, "lightweight", self.lightweight, True)

    @staticmethod
    def described(definition: Element) -> Any:
        remote = definition.find("scm/userRemoteConfigs/hudson.plugins.git.UserRemoteConfig")
        if remote is None:
            return UNSAYABLE
        branches = definition.findall("scm/branches/*")
        values = {
            "url": text_at(remote, "url"),
            "branch": text_at(branches[0], "name") if len(branches) == 1 else UNSAYABLE,
            "credentials_id": text_at(remote, "credentialsId"),
            "lightweight": text_at(definition, "lightweight") == "true",
        }
        return Found.of(values, branch="main", lightweight=True)


class GitSource(Repository):
    """A repository whose branches become jobs."""

    id: Filled | None = Field(
        None,
        description="The id for a new source, also used to find that source in later runs. "
        "Default: derived from the URL. An existing source always keeps its id, so that its "
        "branches keep their builds.",
    )
    include: SpaceSeparated | None = Field(
        None, description="Include only branches that match these patterns. `*` is a wildcard."
    )
    exclude: SpaceSeparated | None = Field(
        None, description="Exclude branches that match these patterns. `*` is a wildcard."
    )
    regex: str | None = Field(
        None,
        description='Include only branches that match this Java regular expression. `""` removes '
        "the filter.",
    )
    discover_tags: bool | None = Field(None, description="Whether Git tags also get jobs.")

    @property
    def place(self) -> str:
        return self.url.strip()

    def is_at(self, live: Element | None) -> bool:
        return live is not None and live.findtext("remote") == self.place

    def edit(self, branch_source: Element, source_id: str | None) -> None:
        is_new = branch_source.find(f"source[@class='{_SOURCE}']") is None
        source = part(branch_source, "source", _SOURCE)
        put(source, "id", source_id)
        put(source, "remote", self.url.strip())
        put(source, "credentialsId", self.credentials_id)
        traits = part(source, "traits")
        if is_new:
            part(traits, _BRANCHES)
        if self.discover_tags:
            part(traits, _TAGS)
        elif self.discover_tags is not None:
            drop(traits, _TAGS)
        self._edit_wildcards(traits)
        if self.regex:
            put(part(traits, _REGEX), "regex", self.regex)
        elif self.regex is not None:
            drop(traits, _REGEX)
        if entries(traits):
            fill(traits, entries(traits))

    @staticmethod
    def described(branch_source: Element, usual_id: Callable[[str], str]) -> Found | None:
        """None for a source of another class."""
        if (source := branch_source.find(f"source[@class='{_SOURCE}']")) is None:
            return None
        url = text_at(source, "remote")
        values = {
            "url": url,
            "id": text_at(source, "id"),
            "credentials_id": text_at(source, "credentialsId"),
            "include": text_at(source, f"traits/{_WILDCARDS}/includes").split() or ["*"],
            "exclude": text_at(source, f"traits/{_WILDCARDS}/excludes").split(),
            "regex": text_at(source, f"traits/{_REGEX}/regex"),
            "discover_tags": source.find(f"traits/{_TAGS}") is not None,
        }
        return Found.of(values, id=usual_id(url), include=["*"])

    def _edit_wildcards(self, traits: Element) -> None:
        if self.include is None and self.exclude is None:
            return
        was_there = traits.find(_WILDCARDS) is not None
        wildcards = part(traits, _WILDCARDS)
        includes = None if self.include is None else " ".join(self.include) or "*"
        put(wildcards, "includes", includes, "*")
        part(wildcards, "excludes")  # The plugin needs the field, even when it is empty.
        put(wildcards, "excludes", None if self.exclude is None else " ".join(self.exclude))
        if not was_there and [field.text or "" for field in wildcards] == ["*", ""]:
            traits.remove(wildcards)


CheckoutOrUrl = Annotated[Checkout, BeforeValidator(by_url, json_schema_input_type=str | Checkout)]
