"""A job's build parameters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, Self

from lxml import etree
from pydantic import Field, model_validator

from jenkins_cm.config_xml import Element, get_text, set_text
from jenkins_cm.config_xml.editing import drop, entries, fill, part, put, text_at
from jenkins_cm.resources.base import Attributes
from jenkins_cm.resources.folders.enclosing import xpath_literal
from jenkins_cm.resources.values.pulling import UNSAYABLE, Found
from jenkins_cm.resources.values.shorthand import Filled
from jenkins_cm.scalars import truth

PROPERTY = "hudson.model.ParametersDefinitionProperty"
_CLASSES = {
    "string": "hudson.model.StringParameterDefinition",
    "text": "hudson.model.TextParameterDefinition",
    "boolean": "hudson.model.BooleanParameterDefinition",
    "choice": "hudson.model.ChoiceParameterDefinition",
    "password": "hudson.model.PasswordParameterDefinition",
    "credentials": "com.cloudbees.plugins.credentials.CredentialsParameterDefinition",
}
_ONLY_FOR = {
    "choices": "choice",
    "trim": "string",
    "required": "credentials",
    "credentials_class": "credentials",
}
_ANY_CREDENTIALS = "com.cloudbees.plugins.credentials.common.StandardCredentials"


class Parameter(Attributes):
    """One build parameter."""

    name: Filled = Field(description="The parameter's name.")
    kind: Literal["string", "text", "boolean", "choice", "password", "credentials"] = Field(
        "string", description="The parameter's type."
    )
    default: str | None = Field(
        None, description="The default value. For a `password`, it is treated as a secret."
    )
    description: str | None = Field(None, description="The description shown in the build form.")
    choices: list[str] | None = Field(
        None,
        min_length=1,
        description="For `choice`: the values to choose from. The first is the default.",
    )
    trim: bool | None = Field(None, description="For `string`: strip white space around the value.")
    required: bool | None = Field(
        None, description="For `credentials`: whether a credential must be chosen."
    )
    credentials_class: str | None = Field(
        None, description="For `credentials`: offer only credentials of this Java class."
    )

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        for attribute, kind in _ONLY_FOR.items():
            if getattr(self, attribute) is not None and self.kind != kind:
                raise ValueError(f"'{attribute}' needs 'kind: {kind}'")
        if self.kind == "choice" and self.choices is None:
            raise ValueError("a choice parameter needs 'choices'")
        if self.choices and self.default not in (None, self.choices[0]):
            raise ValueError("Jenkins takes the first choice as the default; put it first")
        if self.kind == "boolean" and self.default is not None and truth(self.default) is None:
            raise ValueError("the default of a boolean parameter is true or false")
        return self

    @property
    def password(self) -> str | None:
        """Less the newline that closes a file, like every secret."""
        if self.kind != "password" or self.default is None:
            return None
        return self.default.removesuffix("\n").removesuffix("\r")

    @property
    def unknown_password(self) -> str | None:
        """The XPath of its default, if that is a secret and is not given."""
        if self.kind != "password" or self.default is not None:
            return None
        return f"//{_CLASSES['password']}[name={xpath_literal(self.name.strip())}]/defaultValue"

    def edit(self, definition: Element) -> None:
        put(definition, "name", self.name.strip())
        put(definition, "description", self.description)
        if self.kind == "boolean":
            put(definition, "defaultValue", truth(self.default or ""), False)
        elif self.kind == "password":
            put(definition, "defaultValue", self.password)
        elif self.choices is not None:
            self._edit_choices(definition, self.choices)
        elif self.kind == "credentials":
            put(definition, "defaultValue", self.default)
            put(definition, "credentialType", self.credentials_class, _ANY_CREDENTIALS)
            put(definition, "required", self.required, False)
        else:
            put(definition, "defaultValue", self.default)
            put(definition, "trim", self.trim, False)

    @staticmethod
    def _edit_choices(definition: Element, choices: list[str]) -> None:
        holder = part(definition, "choices")
        # The web form stores the same list in another shape, inside `<a class="string-array">`.
        if list(map(get_text, holder.iter("string"))) != choices:
            fill(holder, [])
            for choice in choices:
                set_text(etree.SubElement(holder, "string"), choice)


def set_parameters(properties: Element, parameters: Sequence[Parameter]) -> None:
    """Make these the job's parameters, in this order. A live one keeps what is not declared."""
    if not parameters:
        drop(properties, PROPERTY)
        return
    holder = part(part(properties, PROPERTY), "parameterDefinitions")
    live = {(item.tag, get_text(item.find("name"))): item for item in entries(holder)}
    definitions = []
    for parameter in parameters:
        tag = _CLASSES[parameter.kind]
        definitions.append(live.get((tag, parameter.name.strip()), etree.Element(tag)))
        parameter.edit(definitions[-1])
    fill(holder, definitions)


def described_parameters(root: Element) -> Any:
    kinds = {tag: kind for kind, tag in _CLASSES.items()}
    live = root.findall(f"properties/{PROPERTY}[1]/parameterDefinitions/*")
    if any(each.tag not in kinds for each in live):
        return UNSAYABLE
    return [_described(kinds[each.tag], each) for each in live]


def _described(kind: str, live: Element) -> Found:
    values: dict[str, Any] = {"name": text_at(live, "name"), "kind": kind}
    values["default"] = text_at(live, "defaultValue")
    usual: dict[str, Any] = {"kind": "string"}
    if kind == "boolean":
        values["default"] = values["default"] == "true"
    elif kind == "choice":
        values["choices"] = list(map(get_text, live.iterfind("choices//string")))
        values["default"] = usual["default"] = next(iter(values["choices"]), "")
    elif kind == "credentials":
        values["credentials_class"] = text_at(live, "credentialType")
        values["required"] = text_at(live, "required") == "true"
        usual["credentials_class"] = _ANY_CREDENTIALS
    elif kind == "string":
        values["trim"] = text_at(live, "trim") == "true"
    return Found.of(values | {"description": text_at(live, "description")}, **usual)
