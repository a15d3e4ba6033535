"""The keys of a manifest that belong to no one type."""

from __future__ import annotations

import re
from typing import Annotated, Any, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field

from jenkins_cm.resources.base import Attributes
from jenkins_cm.resources.fields import Duration, InputFile, Secret
from jenkins_cm.resources.registry import prunable
from jenkins_cm.resources.values.shorthand import Texts, listed


def _no_mapping(value: Any) -> Any:
    if any(isinstance(each, dict) for each in listed(value)):
        raise ValueError("a reference is written type:name, with no space after the colon")
    return value


def _no_comma(tags: list[str]) -> list[str]:
    if any("," in tag for tag in tags):
        raise ValueError("--tags cannot select a tag that holds a comma; write a list: [a, b]")
    return tags


References: TypeAlias = Annotated[Texts, BeforeValidator(_no_mapping)]
Tags: TypeAlias = Annotated[Texts, AfterValidator(_no_comma)]


def _plain_url(url: str) -> str:
    if not re.fullmatch(r"https?://[\w.\[\]:-]+(/[^\s?#]*)?", url):
        raise ValueError("expected an http or https URL, with the login in username and password")
    return re.sub(r"/update-center[\w.]*\.json$", "", url)


class UpdateMirror(Attributes):
    """A copy or proxy of the update site, from which the controller downloads in its place."""

    url: Annotated[str, AfterValidator(_plain_url)] = Field(
        description="The URL of the folder that contains `update-center.json` and `download/`."
    )
    username: str | None = Field(
        None, description="The user name for Basic authentication at the mirror."
    )
    password: Secret | None = Field(None, description="The password or token for the mirror.")


class ControllerBlock(Attributes):
    """How to reach a controller."""

    url: str | None = Field(None, description="The controller's URL. Default: `$JENKINS_URL`.")
    username: str | None = Field(
        None, description="The user to log in as. Default: `$JENKINS_USER_ID`."
    )
    token: Secret | None = Field(
        None, description="An API token or a password. Default: `$JENKINS_API_TOKEN`."
    )
    ca_file: InputFile | None = Field(
        None, description="A PEM file of CA certificates to trust instead of the default ones."
    )
    client_cert: InputFile | None = Field(None, description="A PEM file with a client certificate.")
    client_key: InputFile | None = Field(
        None, description="The client certificate's key, if it is in a separate file."
    )
    verify: bool | None = Field(
        None, description="`false` turns off the check of the TLS certificate."
    )
    timeout: Duration | None = Field(None, gt=0, description="How long to wait for one request.")
    startup_timeout: Duration | None = Field(
        None, description="How long to wait for a controller that is starting."
    )
    wait: Duration | None = Field(
        None, description="How long to wait for a server that does not answer at all yet."
    )
    allow_restart: bool = Field(
        False, description="Whether jenkins-cm may restart Jenkins after plugin changes."
    )
    update_mirror: UpdateMirror | None = Field(
        None,
        description="A mirror from which the controller downloads plugins and update site data.",
    )
    vars: dict[str, Any] = Field({}, description="Variables for this controller only.")


class Prune(Attributes):
    """Remove what is not declared: the jobs of this `owner`, or all of some types."""

    enable: bool = Field(True, description="With `false`, only a run with `--prune` prunes.")
    limit: int | None = Field(
        None, ge=0, description="Pruning more resources than this needs `--force`."
    )
    types: Annotated[Texts, AfterValidator(prunable)] | None = Field(
        None, description="Delete every resource of these types that `plan --unmanaged` lists."
    )


class Unmanaged(Attributes):
    """What may be on the controller without being declared."""

    allow: References = Field(
        [],
        description="Types or references that are never listed as unmanaged or pruned. A "
        "reference can contain `*` and `?`.",
    )


class Include(Attributes):
    """A manifest file, with variables of its own."""

    file: str = Field(min_length=1, description="A path or a glob.")
    vars: dict[str, Any] = Field(
        {}, description="Variables for that file and the files that it includes."
    )


Includes: TypeAlias = Annotated[list[str | Include], BeforeValidator(listed)]


class TopLevel(Attributes):
    """The top-level keys of a manifest. Extra keys that start with `x-` or `.` can hold anchors."""

    controller: dict[str, Any] | None = Field(
        None, description="The controller, if there is only one."
    )
    controllers: dict[str, dict[str, Any] | None] | None = Field(
        None, min_length=1, description="Several controllers, by name."
    )
    vars: dict[str, Any] = Field({}, description="Variables for templates and conditions.")
    include: Includes = Field(
        [], description="More manifest files. Each is a path, a glob or `{file, vars}`."
    )
    owner: str | None = Field(
        None,
        min_length=1,
        description="A name with which jenkins-cm marks the jobs of this manifest, for pruning.",
    )
    prune: bool | Prune = Field(False, description="Delete resources that are not declared.")
    strict: bool = Field(False, description="The default value of `strict` for every entry.")
    unmanaged: Unmanaged | None = Field(
        None, description="What may exist on the controller without being declared."
    )
    resources: list[Any] = Field([], description="What should be on the controller.")


REFERENCES = ("require", "subscribe", "before", "notify")


class Relations(Attributes):
    """The attributes that every resource takes."""

    require: References = Field(
        [],
        description="Resources to apply before this one. If one of them fails, this one is "
        "skipped.",
    )
    before: References = Field([], description="Resources to apply after this one.")
    subscribe: References = Field(
        [], description="Like `require`, and this resource is refreshed when one of them changes."
    )
    notify: References = Field(
        [], description="Like `before`, and those resources are refreshed when this one changes."
    )
    tags: Tags = Field([], description="Tags that `--tags` and `--skip-tags` select by.")
    noop: bool = Field(False, description="Report this resource's drift, but never correct it.")
    when: Any = Field(
        None,
        description="A Jinja condition, or a list of them. The resource is skipped if any is "
        "false.",
    )
    for_each: Any = Field(
        None,
        description="Repeat the entry for each item of a list, mapping or `!product`. The "
        "variable `item` holds the current item.",
    )
    override: bool = Field(
        False, description="Change an earlier entry that has the same reference."
    )
    only_on: Texts | None = Field(
        None, description="Apply this resource only to these controllers."
    )
    run_once: bool = Field(
        False,
        description="Run only for the first selected controller. All controllers get the facts "
        "that it sets.",
    )
    delegate_to: str | None = Field(None, description="Run against this controller instead.")
    delegate_facts: bool = Field(
        False,
        description="With `delegate_to`: only the delegate gets the facts that this resource sets.",
    )
