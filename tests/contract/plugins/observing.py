"""What a controller says of its plugins, without the bridge."""


def listed(jenkins):
    tree = "plugins[shortName,version,active,enabled,deleted]"
    return {
        one["shortName"]: one for one in jenkins.ui.json("/pluginManager", tree=tree)["plugins"]
    }


def running(jenkins, *names):
    found = listed(jenkins)
    return [found[n]["version"] if n in found and found[n]["active"] else None for n in names]


def session(jenkins):
    return jenkins.ui.get("/api/json?tree=mode").headers["X-Jenkins-Session"]
