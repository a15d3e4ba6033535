"""The URL, below Jenkins' root, of each thing that has a name."""

from __future__ import annotations

from urllib.parse import parse_qs, quote, unquote

from jenkins_cm.errors import ResourceError


def segment(name: str) -> str:
    """One name as one step of a URL. Servers resolve dots, even escaped ones."""
    if name.strip() in ("", ".", ".."):
        raise ResourceError(f"'{name}' cannot be a name in Jenkins; choose another")
    return quote(name, safe="", errors="replace")


def item(path: str) -> str:
    """`a/b` is `job/a/job/b/`. The empty path is Jenkins itself."""
    return "".join(f"job/{segment(name)}/" for name in path.split("/")) if path else ""


def named_item(path: str) -> str:
    """As `item`, for requests that would act on all of Jenkins if the path were empty."""
    return item(path) or segment(path)


def view(path: str) -> str:
    folder, _, name = path.rpartition("/")
    return f"{item(folder)}view/{segment(name)}/"


def node(name: str) -> str:
    return f"computer/{segment(name)}/"


def store(folder: str | None) -> str:
    return f"{item(folder)}credentials/store/folder/" if folder else "credentials/store/system/"


def domain(folder: str | None, name: str | None) -> str:
    return f"{store(folder)}domain/{segment(name or '_')}/"


def credentials(folder: str | None, domain_name: str | None, identifier: str) -> str:
    return f"{domain(folder, domain_name)}credential/{segment(identifier)}/"


def target(route: str) -> str | None:
    """The bridge's name for the one thing that a POST to this route changes; None if unknown."""
    path, _, query = route.partition("?")
    steps, folder = [unquote(step) for step in path.split("/")], []
    while len(steps) > 2 and steps[0] == "job":
        folder.append(steps[1])
        del steps[:2]
    new = parse_qs(query).get("name", [])
    match steps:
        case ["createItem"]:
            return "item:" + "/".join(folder + new)
        case ["config.xml" | "enable" | "disable" | "submitDescription"] if folder:
            return "item:" + "/".join(folder)
        case ["createView"]:
            return "view:" + "/".join(folder + new)
        case ["view", name, _]:
            return "view:" + "/".join([*folder, name])
        case ["computer", "createItem" | "doCreateItem"]:
            return "node:" + "".join(new)
        case ["computer", name, _]:
            return f"node:{name}"
        case ["credentials", "store", *_]:
            return "store:" + "/".join(folder)
    return None
