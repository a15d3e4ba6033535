"""Adds the type `maintenance` to jenkins-cm."""

from urllib.parse import quote

from pydantic import Field

from jenkins_cm.resources import Change, Link, Managed, NotReady

FIELDS = "displayName,temporarilyOffline,offlineCauseReason"


class Maintenance(Managed[str]):
    """Keeps an agent offline, with a reason. `ensure: absent` puts it back to work."""

    permissions = "Agent/Disconnect, Agent/Connect"

    reason: str = Field("Maintenance", min_length=1, description="Shown on the agent's page.")

    @classmethod
    def links(cls, declared):
        return [Link("needs", "node", declared.name)]

    @classmethod
    def export(cls, source):
        for agent in source.jenkins.rest.get_json("computer/", f"computer[{FIELDS}]")["computer"]:
            if agent["temporarilyOffline"] and agent["offlineCauseReason"]:
                yield {"maintenance": agent["displayName"], "reason": agent["offlineCauseReason"]}

    @property
    def route(self):
        return f"computer/{quote(self.name, safe='')}/"

    def read(self, turn):
        agent = turn.jenkins.rest.get_json(self.route, FIELDS)
        if agent is None:
            raise NotReady(f"there is no agent '{self.name}'; declare it as a node")
        return agent["offlineCauseReason"] if agent["temporarilyOffline"] else None

    def compare(self, turn, live):
        return [] if live == self.reason.strip() else [Change("reason", live, self.reason)]

    def create(self, turn):
        turn.jenkins.rest.post(self.route + "toggleOffline", {"offlineMessage": self.reason})

    def update(self, turn, live, changes):
        turn.jenkins.rest.post(self.route + "changeOfflineCause", {"offlineMessage": self.reason})

    def delete(self, turn, live):
        turn.jenkins.rest.post(self.route + "toggleOffline")
