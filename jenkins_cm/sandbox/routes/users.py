"""What REST offers for users: a summary, a description, tokens and deletion."""

from __future__ import annotations

import json

from jenkins_cm.sandbox.model.authorization import ANONYMOUS
from jenkins_cm.sandbox.model.failures import Failure
from jenkins_cm.sandbox.model.permissions import ADMINISTER
from jenkins_cm.sandbox.model.users import MAIL, User
from jenkins_cm.sandbox.web.messages import Refusal, Response
from jenkins_cm.sandbox.web.remote_api import Bean
from jenkins_cm.sandbox.web.routing import Call, Denied, route, step
from jenkins_cm.sandbox.xstream.markup import parse

_PROPERTIES = (
    "jenkins.security.ApiTokenProperty",
    "jenkins.console.ConsoleUrlProviderUserProperty",
    "com.cloudbees.plugins.credentials.UserCredentialsProvider$UserCredentialsProperty",
    "jenkins.views.ViewsTabBarUserProperty",
    MAIL,
    "hudson.model.MyViewsProperty",
    "org.jenkinsci.plugins.displayurlapi.user.PreferredProviderUserProperty",
    "hudson.model.PaneStatusProperties",
    "jenkins.security.seed.UserSeedProperty",
    "hudson.search.UserSearchProperty",
    "hudson.model.TimeZoneProperty",
    "jenkins.model.experimentalflags.UserExperimentalFlagsProperty",
)


def _user(call: Call) -> User:
    if "user" not in call.names and call.login is ANONYMOUS:
        raise Denied("Overall/Read")
    if (user := call.jenkins.users.get(call.names.get("user", call.login.name))) is None:
        raise Refusal(404)
    return user


def _editable(call: Call) -> User:
    user = _user(call)
    if user.id != call.login.name:
        call.require(ADMINISTER)
    return user


@route("GET", "/me/api/json")
@route("GET", "/user/{user}/api/json")
def summary(call: Call) -> Bean:
    user = _user(call)
    address = parse(user.properties.get(MAIL, "<none/>")).value("emailAddress")
    properties = [Bean(name, {"address": address} if name == MAIL else {}) for name in _PROPERTIES]
    if user.password_hash:
        properties.append(Bean("hudson.security.HudsonPrivateSecurityRealm$Details", {}))
    return Bean(
        "hudson.model.User",
        {
            "absoluteUrl": f"{call.base}/user/{step(user.id.lower())}",
            "description": user.description,
            "fullName": user.full_name,
            "id": user.id,
            "property": properties,
        },
    )


@route("POST", "/user/{user}/submitDescription")
def describe(call: Call) -> Response:
    user = _editable(call)
    user.description = call.request.parameters.get("description")
    call.jenkins.users.save(user)
    return call.redirect(f"/user/{step(user.id)}/")


@route("POST", "/me/descriptorByName/jenkins.security.ApiTokenProperty/generateNewToken")
@route("POST", "/user/{user}/descriptorByName/jenkins.security.ApiTokenProperty/generateNewToken")
def generate_token(call: Call) -> Response:
    user = _editable(call)
    name = call.request.parameters.get("newTokenName", "Token")
    value = user.add_token(name)
    call.jenkins.users.save(user)
    data = {"tokenName": name, "tokenUuid": user.tokens[-1]["uuid"], "tokenValue": value}
    body = json.dumps({"status": "ok", "data": data})
    return Response(200, body, {"Content-Type": "application/json;charset=UTF-8"})


@route("POST", "/user/{user}/doDelete")
def delete(call: Call) -> Response:
    call.require(ADMINISTER)
    user = _user(call)
    if user.id == call.login.name:
        raise Failure("Cannot delete self")
    call.jenkins.users.delete(user)
    return call.redirect(f"/user/{step(user.id)}/../..")
