"""The product's own client on the controller under test."""

from contextlib import contextmanager

from jenkins_cm.controller import Connection, Controller

FOLDER = "<com.cloudbees.hudson.plugins.folder.Folder/>"


def connect(jenkins, username=None, secret=None):
    login = (username, secret) if username else (jenkins.username, jenkins.token)
    return Controller(Connection(jenkins.url, *login))


def project(description="", inside=""):
    return f"<project><description>{description}</description>{inside}</project>"


def with_password(secret):
    return project(
        inside="<properties><hudson.model.ParametersDefinitionProperty><parameterDefinitions>"
        f"<hudson.model.PasswordParameterDefinition><name>P</name><defaultValue>{secret}"
        "</defaultValue></hudson.model.PasswordParameterDefinition></parameterDefinitions>"
        "</hudson.model.ParametersDefinitionProperty></properties>"
    )


def logs_in(jenkins, username, secret):
    """Whether a new client gets in as that user."""
    reply = jenkins.client(username, secret).get("/whoAmI/api/json")
    return reply.status_code == 200 and reply.json()["name"] == username


@contextmanager
def counting(monkeypatch):
    """The route of every request that the product sends, on either kind of controller."""
    from jenkins_cm.controller.transport import Transport

    routes, exchange = [], Transport.exchange

    def counted(self, method, url, *rest):
        routes.append(f"{method} {url.partition('?')[0].rpartition('/')[2]}")
        return exchange(self, method, url, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(Transport, "exchange", counted)
        yield routes
