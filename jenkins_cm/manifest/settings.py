"""The keys of a manifest that belong to no one type."""

from __future__ import annotations

import re
from typing import Annotated, Any, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from jenkins_cm.resources.base import Attributes
from jenkins_cm.resources.fields import Duration, InputFile, Secret
from jenkins_cm.resources.registry import prunable

OneOrMore: TypeAlias = Annotated[
    list[str],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    WithJsonSchema({"type": ["string", "array"], "items": {"type": "string"}}),
]


def _no_mapping(value: Any) -> Any:
    if any(isinstance(each, dict) for each in (value if isinstance(value, list) else [value])):
        raise ValueError("a reference is written type:name, with no space after the colon")
    return value


def _no_comma(tags: list[str]) -> list[str]:
    if any("," in tag for tag in tags):
        raise ValueError("--tags cannot select a tag that holds a comma; write a list: [a, b]")
    return tags


References: TypeAlias = Annotated[OneOrMore, BeforeValidator(_no_mapping)]
Tags: TypeAlias = Annotated[OneOrMore, AfterValidator(_no_comma)]


def _plain_url(url: str) -> str:
    if not re.fullmatch(r"https?://[\w.\[\]:-]+(/[^\s?#]*)?", url):
        raise ValueError("expected an http or https URL, with the login in username and password")
    return re.sub(r"/update-center[\w.]*\.json$", "", url)


class UpdateMirror(Attributes):
    """A copy or proxy of the update site, from which the controller downloads in its place."""

    url: Annotated[str, AfterValidator(_plain_url)] = Field(
        description="The folder that holds `update-center.json` and `download/`."
    )
    username: str | None = Field(None, description="For Basic authentication.")
    password: Secret | None = Field(None, description="Its password or token.")


class ControllerBlock(Attributes):
    """How to reach a controller."""

    url: str | None = Field(None, description="Its address. Default: `$JENKINS_URL`.")
    username: str | None = Field(None, description="The login. Default: `$JENKINS_USER_ID`.")
    token: Secret | None = Field(
        None, description="An API token or a password. Default: `$JENKINS_API_TOKEN`."
    )
    ca_file: InputFile | None = Field(
        None, description="Certificates to trust in place of the usual."
    )
    client_cert: InputFile | None = Field(None, description="A client certificate, in PEM.")
    client_key: InputFile | None = Field(None, description="Its key, if that is a separate file.")
    verify: bool | None = Field(None, description="`false` switches TLS checks off.")
    timeout: Duration | None = Field(None, gt=0, description="The longest wait for one request.")
    startup_timeout: Duration | None = Field(
        None, description="The longest wait for a controller that is starting."
    )
    wait: Duration | None = Field(
        None, description="The longest wait for a server that does not answer at all yet."
    )
    allow_restart: bool = Field(False, description="Whether plugin changes may restart it.")
    update_mirror: UpdateMirror | None = Field(
        None, description="Where plugins and the update site's data come from."
    )
    vars: dict[str, Any] = Field({}, description="Variables for this controller alone.")


class Prune(Attributes):
    """Remove what is not declared: the jobs of this `owner`, or all of some types."""

    enable: bool = Field(True, description="`false` prunes only under `--prune`.")
    limit: int | None = Field(None, ge=0, description="Removing more than this needs `--force`.")
    types: Annotated[OneOrMore, AfterValidator(prunable)] | None = Field(
        None, description="Remove all of these types that `plan --unmanaged` lists."
    )


class Unmanaged(Attributes):
    """What may be on the controller without being declared."""

    allow: References = Field(
        [], description="References, which may hold `*` and `?`, or types. Never listed or pruned."
    )


class Include(Attributes):
    """A manifest file, with variables of its own."""

    file: str = Field(min_length=1, description="A path or a glob.")
    vars: dict[str, Any] = Field({}, description="Variables for that file and what it includes.")


Includes: TypeAlias = Annotated[
    list[str | Include],
    BeforeValidator(lambda value: [value] if isinstance(value, str | dict) else value),
]


class TopLevel(Attributes):
    """The keys of a manifest file. Other keys that start with `x-` or `.` may hold anchors."""

    controller: dict[str, Any] | None = Field(None, description="The one controller.")
    controllers: dict[str, dict[str, Any] | None] | None = Field(
        None, min_length=1, description="Several controllers, by name."
    )
    vars: dict[str, Any] = Field({}, description="Variables for templates and conditions.")
    include: Includes = Field(
        [], description="Further manifest files: paths or globs, or `{file, vars}`."
    )
    owner: str | None = Field(
        None, min_length=1, description="Marks the jobs that this manifest makes."
    )
    prune: bool | Prune = Field(False, description="Remove what is not declared.")
    strict: bool = Field(False, description="The default of each entry's own `strict`.")
    unmanaged: Unmanaged | None = Field(None, description="What need not be declared.")
    resources: list[Any] = Field([], description="What should be on the controller.")


REFERENCES = ("require", "subscribe", "before", "notify")


class Relations(Attributes):
    """The attributes that every resource takes."""

    require: References = Field([], description="These go first, and their failure skips this one.")
    before: References = Field([], description="The reverse of `require`.")
    subscribe: References = Field([], description="`require`, and a refresh when one changes.")
    notify: References = Field([], description="The reverse of `subscribe`.")
    tags: Tags = Field([], description="For `--tags` and `--skip-tags`.")
    noop: bool = Field(False, description="Report its drift and never correct it.")
    when: Any = Field(None, description="A Jinja condition, or a list of them; false skips it.")
    for_each: Any = Field(
        None, description="Repeats the entry over a list, mapping or `!product`, as `item`."
    )
    override: bool = Field(False, description="Change an earlier entry of the same reference.")
    only_on: OneOrMore | None = Field(None, description="The controllers that it applies to.")
    run_once: bool = Field(False, description="Run for the first controller; facts go to all.")
    delegate_to: str | None = Field(None, description="Run against this controller instead.")
    delegate_facts: bool = Field(False, description="Facts go to the delegate alone.")
