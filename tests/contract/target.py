"""The controller under test: a sandbox, or a real and disposable Jenkins.

Everything here goes through plain `requests`, so that it can judge the product's own client.
"""

import errno
import json
import os
import re
import socket
import time
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from unittest.mock import patch
from urllib.parse import quote, urlsplit

import pytest
import requests
from lxml import etree

from jenkins_cm.sandbox import Sandbox
from jenkins_cm.sandbox.model.plugins import from_catalogue
from jenkins_cm.sandbox.xstream.markup import write
from jenkins_cm.sandbox.xstream.schema import tag_of

BASELINE = Path(__file__).with_name("baseline.groovy")
XML = {"Content-Type": "application/xml; charset=UTF-8"}
DISPOSABLE = "JENKINS_CM_TEST_DISPOSABLE"
SAVE = """
def path = org.kohsuke.stapler.Stapler.currentRequest.getParameter('path')
Jenkins.get().getItemByFullName(path).save()
"""
RESTART = """
Thread.start {
    hudson.security.ACL.as2(hudson.security.ACL.SYSTEM2)
    hudson.lifecycle.Lifecycle.get().restart()
}
"""
# Compiling the baseline takes longer than most tests, so the controller keeps the class.
KEEPING = """
def request = org.kohsuke.stapler.Stapler.currentRequest
def (text, context) = [request.getParameter('text'), request.servletContext]
def name = "jenkins-cm.test.${text.hashCode()}"
if (!context.getAttribute(name)) {
    def loader = new GroovyClassLoader(Jenkins.get().pluginManager.uberClassLoader)
    context.setAttribute(name, loader.parseClass(text))
}
context.getAttribute(name).newInstance(binding).run()
"""
SEALED = r"\{[A-Za-z0-9+/=]{20,}\}"
REVEAL = f"""
print Jenkins.XSTREAM2.toXML(%s).replaceAll('{SEALED.replace(chr(92), chr(92) * 2)}') {{
    hudson.util.Secret.decrypt(it)?.plainText?.getBytes('UTF-8')?.encodeHex() ?: it
}}
"""


def job_path(name):
    return "".join(f"/job/{quote(part, safe='')}" for part in name.split("/") if part)


class Ui:
    """What someone else does to the controller, behind the product's back."""

    def __init__(self, url, auth):
        self.url = url
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.auth = auth

    def get(self, path, **options):
        return self.session.get(self.url + path, timeout=60, allow_redirects=False, **options)

    def post(self, path, xml=None, **options):
        """Sends a crumb, and follows no redirect. The caller checks the status."""
        headers = options.pop("headers", {})
        if (issued := self.get("/crumbIssuer/api/json")).status_code == 200:
            headers = {"Jenkins-Crumb": issued.json()["crumb"]} | headers
        if xml is not None:
            options["data"], headers = xml.encode(), XML | headers
        return self.session.post(
            self.url + path, headers=headers, timeout=120, allow_redirects=False, **options
        )

    def do(self, path, xml=None, **options):
        """A POST that must succeed."""
        response = self.post(path, xml, **options)
        assert response.status_code < 400, f"POST {path}: {response.status_code}"
        return response

    def text(self, path, **params):
        response = self.get(path, params=params)
        assert response.status_code == 200, f"GET {path}: {response.status_code}"
        return response.content.decode()

    def json(self, path="", **params):
        """`api/json` of a path, such as `json("/computer", tree="computer[displayName]")`."""
        return json.loads(self.text(f"{path}/api/json", **params))

    def exists(self, name):
        status = self.get(f"{job_path(name)}/api/json?tree=name").status_code
        assert status in (200, 404), f"GET {name}: {status}"
        return status == 200

    def config(self, name):
        return self.text(f"{job_path(name)}/config.xml")

    def create(self, name, xml):
        parent, _, leaf = name.rpartition("/")
        self.do(f"{job_path(parent)}/createItem", xml, params={"name": leaf})

    def update(self, name, xml):
        self.do(f"{job_path(name)}/config.xml", xml)

    def edit(self, name, old, new):
        """Replace a piece of an item's XML, which must be there."""
        xml = self.config(name)
        assert old in xml, f"{old!r} is not in {name}"
        self.update(name, xml.replace(old, new))

    def delete(self, name):
        self.do(f"{job_path(name)}/doDelete")

    def build(self, name, **parameters):
        """Start a build, wait for its end, and return its `api/json`."""
        action = "buildWithParameters" if parameters else "build"
        queued = self.do(f"{job_path(name)}/{action}?delay=0sec", data=parameters)
        path = "/queue/item/" + queued.headers["Location"].rstrip("/").rpartition("/")[2]
        number = eventually(lambda: self.json(path).get("executable"))["number"]

        def finished():
            build = self.json(f"{job_path(name)}/{number}")
            return build["result"] and not build["inProgress"] and build

        return eventually(finished)


def eventually(probe, seconds=180):
    deadline, pause = time.monotonic() + seconds, 0.01
    while not (result := probe()):
        assert time.monotonic() < deadline, "the controller did not get there in time"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.5)
    return result


class Target:
    """Secured at first: the local realm, one account, and logged-in users may do anything."""

    real: bool
    sandbox: Sandbox | None = None

    def __init__(self, url, username, password, token):
        self.url, self.username, self.password, self.token = url, username, password, token
        self._clients = []
        self.ui = self.client(username, token)

    def client(self, username=None, secret=None):
        """Another way in: with that login, or with none."""
        self._clients.append(Ui(self.url, (username, secret) if username else None))
        return self._clients[-1]

    def has_plugin(self, name):
        plugins = self.ui.json("/pluginManager", tree="plugins[shortName,active]")["plugins"]
        return any(each["shortName"] == name and each["active"] for each in plugins)

    def need_plugins(self, *names):
        for name in names:
            if not self.has_plugin(name):
                pytest.skip(f"the controller lacks the plugin {name}")

    def provide(self, name):
        """The sandbox gets the plugin. A real controller must have it."""
        if self.sandbox:
            with self.sandbox.inside() as jenkins:
                jenkins.plugins.put_archive(from_catalogue(name))
                jenkins.plugins.load_now(name)
        self.need_plugins(name)

    @property
    def version(self):
        return tuple(map(int, self.ui.get("/whoAmI/api/json").headers["X-Jenkins"].split(".")))

    @cached_property
    def gives_configs_from_memory(self):
        """Before 2.555.3 and 2.568 a GET gives the stored file, which shows less."""
        version = self.version
        return not (version < (2, 555, 3) or (2, 556) <= version < (2, 568))

    def loaded_config(self, path):
        """Of an item. An older Jenkins gives the posted text until it has saved the item."""
        if not self.gives_configs_from_memory:
            self.groovy(SAVE, path=path)
        return self.ui.config(path)

    def need_configs_from_memory(self):
        if not self.gives_configs_from_memory:
            pytest.skip("the controller gives a config as it is stored")

    def held(self, name, xpath="/*"):
        """Elements of a global configuration as it is in memory, with secrets in hexadecimal.

        `name` is a descriptor's class, or `jenkins`, or one of its fields as in `jenkins.proxy`.
        """
        root = etree.fromstring(self._revealed(name))
        return [
            (each.tag, {k: v for k, v in each.items() if k != "plugin"}, (each.text or "").strip())
            for found in root.xpath(xpath)
            for each in found.iter()
        ]

    @contextmanager
    def taking(self, port):
        """While it lasts, another program on the controller's machine has the port."""
        if self.sandbox:
            self.sandbox.taken_ports.add(port)
            yield
            self.sandbox.taken_ports.remove(port)
        else:
            with socket.create_server(("127.0.0.1", port)):
                yield

    def close(self):
        for client in self._clients:
            client.session.close()


class SandboxTarget(Target):
    real = False

    def __init__(self, home, **options):
        self.sandbox = Sandbox(home, **options).start()
        password = "contract-password"
        super().__init__(
            self.sandbox.url, "admin", password, self.sandbox.secure("admin", password)
        )

    def restart(self):
        self.sandbox.restart()

    def _revealed(self, name):
        with self.sandbox.inside() as jenkins:
            if name.partition(".")[0] == "jenkins" and name.count(".") < 2:
                held = jenkins.config.find(name[8:]) if "." in name else jenkins.config
            else:
                held = jenkins.setting(tag_of(name))
            plain = jenkins.cipher.decrypt
            return re.sub(SEALED, lambda m: plain(m[0]).hex(), write(held) if held else "<null/>")

    def full_disk(self):
        """While it lasts, the controller can write no file."""
        full = OSError(errno.ENOSPC, "No space left on device")
        return patch("jenkins_cm.sandbox.home.open", side_effect=full, create=True)

    def make_open(self):
        """As a Jenkins started without its wizard: no realm, no authorization, no users."""
        self.sandbox.unsecure()
        with self.sandbox.inside() as jenkins:
            for user in jenkins.users.all():
                jenkins.users.delete(user)

    def add_login(self, username, permissions, password=None):
        """An account with only these permissions, such as `Job/Read`. Returns its API token."""
        return self.sandbox.add_login(username, password or username, permissions)

    def close(self):
        super().close()
        self.sandbox.stop()


class RealTarget(Target):
    real = True

    def __init__(self, environment=os.environ):
        super().__init__(
            environment["JENKINS_CM_TEST_URL"].rstrip("/"),
            environment.get("JENKINS_CM_TEST_USER", "admin"),
            environment.get("JENKINS_CM_TEST_PASSWORD", "admin"),
            environment.get("JENKINS_CM_TEST_TOKEN"),
        )
        self._environment = environment
        if not self.token:
            # Every reset gives the account this token.
            self.token = "11" + "0123456789abcdef" * 2
            self.ui = self.client(self.username, self.token)

    def groovy(self, script, **fields):
        """What a script prints. Only a real controller can do this."""
        return self.ui.do("/scriptText", data={"script": script} | fields).content.decode()

    def _revealed(self, name):
        if name.partition(".")[0] == "jenkins" and name.count(".") < 2:
            return self.groovy(REVEAL % f"Jenkins.get(){name[7:]}")
        found = f"Jenkins.get().getExtensionList(Descriptor).find {{ it.class.name == '{name}' }}"
        return self.groovy(REVEAL % found)

    def _baseline(self, action, **arguments):
        login = {"user": self.username, "password": self.password, "token": self.token}
        data = {
            "script": KEEPING,
            "text": BASELINE.read_text(),
            "call": json.dumps({"action": action} | login | arguments),
        }
        # A test may have taken the token away, or the password.
        for ui in (self.ui, self.client(self.username, self.password)):
            if (response := ui.post("/scriptText", data=data)).status_code == 200:
                break
        else:
            pytest.exit(
                f"{self.url} refuses {self.username} ({response.status_code}); start a new one"
            )
        if response.text.startswith("not disposable"):
            pytest.exit(
                f"{self.url} is {response.text.strip()}. These tests delete all that a controller "
                "holds: give them a new, empty one"
            )
        assert response.text.startswith("done"), response.text[:600]
        return response.text.removeprefix("done").strip()

    def reset(self):
        """Back to the baseline. The first time, the controller must be empty, and gets a mark."""
        local = urlsplit(self.url).hostname in ("127.0.0.1", "localhost", "::1")
        if not local and self._environment.get(DISPOSABLE) != self.url:
            pytest.exit(
                f"{self.url} is not on this machine. If it may be wiped, set {DISPOSABLE} to it"
            )
        self._baseline("reset")

    def restart(self):
        def session():
            try:
                response = self.client().get("/whoAmI/api/json")
            except requests.RequestException:
                return None
            return response.status_code == 200 and response.headers["X-Jenkins-Session"]

        before = session()
        with suppress(requests.RequestException):  # It may go down before it has answered.
            # Its own pages wait for some seconds first.
            self.ui.post("/scriptText", data={"script": RESTART})
        eventually(lambda: session() not in (None, False, before), seconds=300)
        # For a moment after its start, Jenkins refuses good logins.
        eventually(lambda: self.ui.get("/whoAmI/api/json").ok)

    @contextmanager
    def full_disk(self):
        """While it lasts, the controller can write no file."""
        self._limit_files("0")
        try:
            yield
        finally:
            self._limit_files("unlimited")

    def _limit_files(self, size):
        command = (
            f"'prlimit', '--fsize={size}:', '--pid', new File('/proc/self').canonicalFile.name"
        )
        status = self.groovy(f"print([{command}].execute().waitFor())")
        assert status == "0", status

    def make_open(self):
        """As a Jenkins started without its wizard: no realm, no authorization, no users."""
        self._baseline("open")

    def add_login(self, username, permissions, password=None):
        """An account with only these permissions, such as `Job/Read`. Returns its API token."""
        return self._baseline(
            "login", id=username, secret=password or username, permissions=list(permissions)
        )


@contextmanager
def open_target(home):
    """A real controller if JENKINS_CM_TEST_URL names one, and otherwise a new sandbox in `home`."""
    target = RealTarget() if os.environ.get("JENKINS_CM_TEST_URL") else SandboxTarget(home)
    try:
        if target.real:
            target.reset()
        yield target
    finally:
        target.close()
