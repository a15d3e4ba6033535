"""The controller itself: who is asking, crumbs, its summary, quieting down and restarts."""

from __future__ import annotations

from jenkins_cm.sandbox.model.authorization import ANONYMOUS, UNSECURED
from jenkins_cm.sandbox.model.permissions import ADMINISTER
from jenkins_cm.sandbox.model.realms import has_realm
from jenkins_cm.sandbox.routes.items import contents
from jenkins_cm.sandbox.web.dispatch import CRUMB_FIELD
from jenkins_cm.sandbox.web.messages import Refusal, Response
from jenkins_cm.sandbox.web.pages import error_page, page
from jenkins_cm.sandbox.web.remote_api import Bean
from jenkins_cm.sandbox.web.routing import Call, route


@route("GET", "/whoAmI/api/json", public=True)
def who_am_i(call: Call) -> Bean:
    anonymous = call.login is ANONYMOUS
    return Bean(
        "hudson.security.WhoAmI",
        {
            "anonymous": anonymous,
            "authenticated": True,
            "authorities": ["anonymous" if anonymous else "authenticated"],
            "name": call.login.name,
        },
    )


@route("GET", "/crumbIssuer/api/json")
def crumb(call: Call) -> Bean:
    call.jenkins.sessions.keep(call.session)
    value = call.jenkins.sessions.crumb(call.session, call.login.name)
    return Bean(
        "hudson.security.csrf.DefaultCrumbIssuer",
        {"crumb": value, "crumbRequestField": CRUMB_FIELD},
    )


@route("GET", "/descriptorByName/{name}/help")
def help_page(call: Call) -> Response:
    """The sandbox has no help, but as in Jenkins the answer names the class's plugin."""
    response = error_page(404, "")
    if plugin := call.jenkins.plugins.provider(call.names["name"]):
        response.headers["X-Plugin-Short-Name"] = plugin.partition("@")[0]
    return response


@route("GET", "/login", public=True)
def login_page(call: Call) -> Response:
    return page(200, "Sign in", "The sandbox has no sign-in form. Send a login with each request.")


@route("POST", "/j_spring_security_check", public=True, writes=lambda *_: False)
def sign_in(call: Call) -> Response:
    """A session would spare Jenkins a slow password check. Here that check is quick."""
    raise Refusal(404)


@route("GET", "{parent}")
def dashboard(call: Call) -> Response:
    names = ", ".join(
        item.name for item in call.item.sorted_children() if call.may("Job/Read", item)
    )
    about = "This is the practice controller of jenkins-cm. It has an API, and no other pages."
    return page(200, call.item.full_name or "Dashboard", f"{about} Items here: {names or 'none'}.")


@route("GET", "/api/json")
def summary(call: Call) -> Bean:
    jenkins, config = call.jenkins, call.jenkins.config
    unsecured = config.child("authorizationStrategy").attributes["class"] == UNSECURED
    inside = contents(call, call.item)
    return Bean(
        "hudson.model.Hudson",
        {
            "mode": config.value("mode"),
            "nodeDescription": "the Jenkins controller's built-in node",
            "nodeName": "",
            "numExecutors": int(config.value("numExecutors") or 0),
            "description": config.value("systemMessage"),
            "jobs": inside["jobs"],
            "quietingDown": jenkins.quieting_down,
            "slaveAgentPort": int(config.value("slaveAgentPort") or 0),
            "url": f"{call.base}/",
            "useCrumbs": True,
            "useSecurity": has_realm(jenkins) or not unsecured,
            "views": inside["views"],
        },
    )


@route("POST", "/quietDown")
@route("POST", "/cancelQuietDown")
def quiet_down(call: Call) -> Response:
    call.require(ADMINISTER)
    call.jenkins.quieting_down = "cancel" not in call.request.path
    return call.redirect("/")


@route("POST", "/restart")
@route("POST", "/safeRestart")
def restart(call: Call) -> Response:
    call.require(ADMINISTER)
    call.jenkins.restart_requested = True
    return call.redirect("/")
