"""The plugin manager and the update centre."""

from __future__ import annotations

from jenkins_cm.sandbox.model.catalogue import CATALOGUE
from jenkins_cm.sandbox.model.permissions import ADMINISTER
from jenkins_cm.sandbox.model.plugins import Plugin, from_archive, from_catalogue, version_key
from jenkins_cm.sandbox.model.update_centre import deploy, download, offers, set_site
from jenkins_cm.sandbox.web.messages import Refusal, Response
from jenkins_cm.sandbox.web.remote_api import Bean
from jenkins_cm.sandbox.web.routing import Call, route


def _plugin_bean(call: Call, plugin: Plugin) -> Bean:
    plugins = call.jenkins.plugins
    archive = plugins.on_disk.get(plugin.name)
    offered = from_catalogue(plugin.name) if plugin.name in CATALOGUE else plugin
    return Bean(
        None,
        {
            "active": plugin.name in plugins.active,
            "deleted": archive is None,
            "dependencies": [
                Bean(
                    None,
                    {
                        "optional": each["optional"],
                        "shortName": each["name"],
                        "version": each["version"],
                    },
                )
                for each in plugin.dependencies()
            ],
            "enabled": (archive or plugin).enabled,
            "hasUpdate": version_key(offered.version) > version_key(plugin.version),
            "longName": plugin.name,
            "shortName": plugin.name,
            "version": plugin.version,
        },
        brief=(),
    )


@route("GET", "/pluginManager/api/json")
def summary(call: Call) -> Bean:
    call.require(ADMINISTER)
    # In the order of their files, which puts `git-client.jpi` before `git.jpi`.
    loaded = sorted(call.jenkins.plugins.loaded.values(), key=lambda each: f"{each.name}.jpi")
    return Bean(
        "hudson.LocalPluginManager", {"plugins": [_plugin_bean(call, each) for each in loaded]}
    )


@route("POST", "/pluginManager/uploadPlugin")
def upload(call: Call) -> Response:
    call.require(ADMINISTER)
    archive = next(iter(call.request.parts.values()), b"")
    deploy(call.jenkins, from_archive(archive))
    return call.redirect("/pluginManager/updates/")


@route("POST", "/pluginManager/installNecessaryPlugins")
def install(call: Call) -> Response:
    call.require(ADMINISTER)
    offered = offers(call.jenkins)
    for node in call.posted().walk():
        name, _, least = node.attributes.get("plugin", "").partition("@")
        if name in offered and not call.jenkins.plugins.has_archive(name, least):
            deploy(call.jenkins, from_archive(download(offered[name]["url"])))
    return call.redirect("/updateCenter")


@route("POST", "/pluginManager/siteConfigure")
def configure_site(call: Call) -> Response:
    call.require(ADMINISTER)
    set_site(call.jenkins, call.request.parameters.get("site"))
    return call.redirect("/pluginManager/advanced")


@route("POST", "/pluginManager/plugin/{name}/{action}")
def change(call: Call) -> Response:
    call.require(ADMINISTER)
    plugins, name, action = call.jenkins.plugins, call.names["name"], call.names["action"]
    if name not in plugins.loaded or action not in ("makeEnabled", "makeDisabled", "doUninstall"):
        raise Refusal(404)
    if action == "doUninstall":
        plugins.uninstall(name)
        return call.redirect("/pluginManager/installed")
    plugins.set_enabled(name, action == "makeEnabled")
    return Response()


@route("GET", "/updateCenter/api/json")
def update_centre(call: Call) -> Bean:
    call.require(ADMINISTER)
    centre, plugins = "hudson.model.UpdateCenter", call.jenkins.plugins
    jobs = [
        Bean(
            f"{centre}$InstallationJob",
            {"name": name, "status": Bean(None, {"success": True, "type": status})},
        )
        for name, status in plugins.jobs
    ]
    return Bean(centre, {"jobs": jobs, "restartRequiredForCompletion": plugins.restart_required})
