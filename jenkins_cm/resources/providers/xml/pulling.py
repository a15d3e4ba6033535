"""A live config laid into the XML that declares it."""

from __future__ import annotations

from jenkins_cm import config_xml
from jenkins_cm.config_xml import Element
from jenkins_cm.errors import JenkinsCmError, ResourceError
from jenkins_cm.resources.providers.xml.comparison import XmlComparison
from jenkins_cm.resources.providers.xml.declaration import Config, LiveConfig
from jenkins_cm.resources.providers.xml.round_trip import RoundTrip
from jenkins_cm.resources.values.pulling import Entry


def with_live_xml(entry: Entry, now: XmlComparison) -> Entry:
    """The entry, with the XML that it should have as a tree in `config` or `config_file`."""
    config, resource = now.config, now.config.resource
    if now.wanted is None or config.source is None:
        return entry
    declared = config_xml.parse_declared(config.source, "config")

    def quick(root: Element) -> bool:
        comparison = _trial(config, now.live, root)
        return comparison is not None and not comparison.by_rules()

    def exact(root: Element) -> bool:
        if (comparison := _trial(config, now.live, root)) is None:
            return False
        if (trip := RoundTrip.of_update(comparison)) is None:
            return True
        try:
            loaded = trip.loaded()
        except ResourceError:  # It has a class that the controller lacks.
            return False
        return not (comparison.after_loading(loaded[0]) if loaded else comparison.by_rules())

    asks = config.turn.jenkins.administer
    root = config_xml.adopted(declared, now.root, quick, exact if asks else None)
    result = entry | {"config" if resource.xml_file() is None else "config_file": root}
    if gone := [xpath for xpath in resource.secrets if not config_xml.select(root, [xpath])]:
        result["secrets"] = {at: one for at, one in result["secrets"].items() if at not in gone}
        if not result["secrets"]:
            del result["secrets"]
    return result


def _trial(config: Config, live: LiveConfig, root: Element) -> XmlComparison | None:
    """Its `secrets` are not in the XML, so no edit of that can make them fit."""
    resource = config.resource
    others: Entry = {
        "config_file": None,
        "secrets": {},
        "ignore": [*resource.ignore, *resource.secrets],
    }
    trial = resource.model_copy(update={"config": config_xml.serialise(root), **others})
    try:
        return XmlComparison(Config(trial, config.turn), live)
    except JenkinsCmError:  # Such as a reference to an element that is gone.
        return None
