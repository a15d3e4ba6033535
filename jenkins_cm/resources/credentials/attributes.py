"""What a `credentials` entry may say, and which of it goes together."""

from __future__ import annotations

import base64
import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from jenkins_cm.errors import suggestion
from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.credentials.by_class import SHARED
from jenkins_cm.resources.credentials.domain import Domain
from jenkins_cm.resources.credentials.kinds import KINDS
from jenkins_cm.resources.credentials.typed import Given
from jenkins_cm.resources.fields import InputFile, Mark, Secret, Sensitive
from jenkins_cm.resources.folders import paths
from jenkins_cm.resources.providers.describable.overlaid import AsCasc
from jenkins_cm.resources.turn import Files

_CONTENT = ("content", "content_base64", "source")
_OF_KINDS = {slot.attribute for kind in KINDS.values() for slot in kind.slots} | set(_CONTENT)
_ALSO_SYMBOLS = ("certificate", "aws")


def is_usable_id(name: str) -> bool:
    unusable = name != name.strip() or name in ("", ".", "..")
    return not (unusable or re.search(r"[/\\%\x00-\x1f]", name))


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _by_name(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


class CredentialsAttributes(Resource):
    kind: str | None = Field(
        None,
        description=f"One of {', '.join(f'`{k}`' for k in KINDS)}. For any other kind, "
        "give its class or JCasC name.",
    )
    store: str = Field(
        "",
        description="The path of the folder whose store holds the credential. Default: the system "
        "store.",
    )
    domain: Annotated[
        Domain | None, BeforeValidator(_by_name, json_schema_input_type=str | Domain | None)
    ] = Field(
        None,
        description="The credential's domain, as a name or a mapping. `_` is the global domain. A "
        "missing domain is created.",
    )
    scope: Annotated[Literal["global", "system"] | None, BeforeValidator(_lower)] = Field(
        None,
        description="With `system`, jobs cannot use the credential. Default for a new credential: "
        "`global`.",
    )
    description: str | None = Field(None, description="The description shown beside the id.")
    arguments: dict[str, Sensitive] | None = Field(
        None, description="If `kind` is a class or JCasC name: its arguments, by name."
    )
    as_casc: AsCasc = False
    username: str | None = Field(None, description="For `username_password` and `ssh_key`.")
    username_secret: bool | None = Field(None, description="Whether builds mask the username.")
    password: Secret | None = Field(None, description="For `username_password` and `certificate`.")
    secret: Secret | None = Field(None, description="For `secret_text`.")
    file_name: str | None = Field(
        None,
        description="For `secret_file`: the file's name. Default for a new credential: the name "
        "of `source`, or else the id.",
    )
    content: Annotated[Secret | None, Mark.ANY_CHARACTERS] = Field(
        None, description="The text of a `secret_file`."
    )
    content_base64: Secret | None = Field(
        None,
        description="The content of a `secret_file`, or the PKCS#12 keystore of a `certificate`, "
        "in Base64.",
    )
    source: InputFile | None = Field(
        None, description="A local file to read instead of `content_base64`."
    )
    private_key: Secret | None = Field(
        None, description="PEM text, for `ssh_key`, `certificate` and `github_app`."
    )
    passphrase: Secret | None = Field(
        None, description='For `ssh_key`: the key\'s passphrase, or `""` for none.'
    )
    certificate_chain: Secret | None = Field(None, description="PEM text, for `certificate`.")
    access_key: Annotated[str, Mark.PLAIN] | None = Field(
        None, description="For `aws`: the access key's id."
    )
    secret_key: Secret | None = Field(None, description="For `aws`: the secret access key.")
    role_arn: str | None = Field(None, description="For `aws`: the role to assume.")
    external_id: str | None = Field(None, description="For `aws`: the role's external id.")
    mfa_serial_number: str | None = Field(
        None, description="For `aws`: the serial number of the MFA device."
    )
    token: Secret | None = Field(None, description="For `gitlab_token`.")
    app_id: str | None = Field(None, description="For `github_app`: the app's id.")
    api_uri: str | None = Field(
        None, description="For `github_app`: the API URL of a GitHub Enterprise server."
    )
    owner: str | None = Field(None, description="For `github_app`: the organisation or user.")

    @field_validator("name")
    @classmethod
    def _fits_a_url(cls, name: str) -> str:
        if not is_usable_id(name):
            raise ValueError("an id cannot hold / \\ or %; a folder's credential takes `store`")
        return name

    @field_validator("store")
    @classmethod
    def _a_folder(cls, store: str) -> str:
        return paths.tidy(store) and paths.checked(store)

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        given = sorted(name for name in _OF_KINDS if getattr(self, name) is not None)
        if self.store and self.scope == "system":
            raise ValueError("a folder's store has no system scope; remove `scope` or `store`")
        if self.kind is None and (given or self.arguments is not None):
            raise ValueError(f"needs 'kind': one of {', '.join(KINDS)}, or a class")
        if self.kind not in KINDS or (self.by_class and not given):
            if given:
                advice = suggestion(self.kind or "", KINDS) or f"; the kinds are {', '.join(KINDS)}"
                raise ValueError(
                    f"this is not a known kind, and a class takes only `arguments`{advice}"
                )
            if clash := [name for name in SHARED if name in (self.arguments or {})]:
                raise ValueError(f"'{clash[0]}' belongs to the entry itself, not to `arguments`")
            return self
        own = [slot.attribute for slot in KINDS[self.kind].slots]
        own += _CONTENT[1:] if "content" in own else ()
        if self.kind == "certificate":
            own.remove("content")
        if wrong := [name for name in given if name not in own] + ["arguments"] * bool(
            self.arguments
        ):
            raise ValueError(f"{self.kind} has no '{wrong[0]}'; it takes {', '.join(own)}")
        pem = ["private_key"] if "private_key" in given else ["certificate_chain"]
        if len(rivals := [name for name in given if name in (*_CONTENT, *pem)]) > 1:
            raise ValueError(f"give only one of {' and '.join(rivals)}")
        self._decoded()
        return self

    @property
    def by_class(self) -> bool:
        """Configuration as Code has a `certificate` and an `aws` too, and those take arguments."""
        return self.kind not in KINDS or (self.kind in _ALSO_SYMBOLS and bool(self.arguments))

    def kind_values(self, files: Files) -> dict[str, Given]:
        """The declared attributes of its kind. A file's bytes are `content`, however given."""
        values: dict[str, Given] = {
            name: str(value).lower() if isinstance(value, bool) else value
            for name in _OF_KINDS
            if (value := getattr(self, name)) is not None
        }
        if self.source:
            values["content"] = files.read_bytes(self.source)
        elif self.content is not None:
            values["content"] = self.content.encode("utf-8", "surrogateescape")
        elif self.content_base64 is not None:
            values["content"] = self._decoded()
        return values

    def _decoded(self) -> bytes:
        try:
            return base64.b64decode("".join((self.content_base64 or "").split()), validate=True)
        except ValueError:
            raise ValueError("content_base64 is not base64") from None
