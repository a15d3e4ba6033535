"""A write undoes nobody's edit to what is not declared, before whichever request it comes."""

import re
from contextlib import contextmanager
from itertools import count

import pytest

from jenkins_cm.controller.transport import Transport
from tests.contract.connected import connect
from tests.contract.controller.test_bridge_conditions import DOMAIN_TAG, LOGIN, LOGIN_TAG
from tests.contract.credentials import stored
from tests.contract.credentials.test_credentials import MANAGER
from tests.contract.jobs.configs import SEEDER, folder, job, project
from tests.contract.security.test_security_realm import edit, read
from tests.contract.security.test_user import set_user
from tests.contract.system.test_setting import get, put
from tests.workspace import Workspace


class Race:
    """`declared(n)` differs from one `n` to the next, and so does someone else's `edit`."""

    rights = None
    """What a login without Administer needs, where such a login can manage it."""
    plugins = ()
    prerequisites = ""

    def declared(self, n):
        raise NotImplementedError

    def edit(self, jenkins, n):
        raise NotImplementedError

    def edited(self, jenkins):
        raise NotImplementedError


class InConfig(Race):
    """The edit sets the element `tag` of the config at `page`."""

    page = tag = None

    def edit(self, jenkins, n):
        xml = re.sub(
            f"<{self.tag}>.*?</{self.tag}>", "", jenkins.ui.text(f"{self.page}/config.xml")
        )
        head, _, end = xml.rpartition("</")
        jenkins.ui.do(f"{self.page}/config.xml", f"{head}<{self.tag}>x{n}</{self.tag}></{end}")

    def edited(self, jenkins):
        return re.findall(f"<{self.tag}>([^<]*)</", jenkins.ui.text(f"{self.page}/config.xml"))


class JobByXml(InConfig):
    rights, page, tag = SEEDER, "/job/app", "displayName"

    def declared(self, n):
        return job("app", project(f"v{n}"), ignore=["displayName"])


class PipelineByAttributes(JobByXml):
    def declared(self, n):
        return f"- {{pipeline: app, script: echo {n}}}"


class CredentialsOfAFolder(Race):
    rights = SEEDER

    def declared(self, n):
        return job("F", folder(f"v{n}"))

    def edit(self, jenkins, n):
        xml = LOGIN.format("").replace("<id>c", f"<id>c{n}")
        jenkins.ui.do(f"{stored.domain_path('F')}/createCredentials", xml)

    def edited(self, jenkins):
        return re.findall(r"<id>(c\d+)", jenkins.ui.config("F"))


class ViewsOfAFolder(Race):
    rights = SEEDER

    def declared(self, n):
        return f"- {{folder: F, description: v{n}}}"

    def edit(self, jenkins, n):
        jenkins.ui.do(f"/job/F/createView?name=v{n}", "<hudson.model.AllView/>")

    def edited(self, jenkins):
        return jenkins.ui.json("/job/F", tree="views[name]")["views"]


class ViewByAttributes(InConfig):
    rights = ("Overall/Read", "View/Read", "View/Create", "View/Configure")
    page, tag = "/view/V", "includeRegex"

    def declared(self, n):
        return f"- {{view: V, description: v{n}}}"


class ViewByXml(ViewByAttributes):
    def declared(self, n):
        xml = f"<hudson.model.ListView><description>v{n}</description></hudson.model.ListView>"
        return f"- {{view: V, config: {xml}, ignore: [includeRegex]}}"


class OfflineNode(Race):
    rights = ("Overall/Read", "Agent/Create", "Agent/Configure")

    def declared(self, n):
        return f"- {{node: one, remote_directory: /v{n}}}"

    def edit(self, jenkins, n):
        jenkins.ui.do("/computer/one/changeOfflineCause", params={"offlineMessage": f"x{n}"})

    def edited(self, jenkins):
        return re.findall(r"x\d+(?=<)", jenkins.ui.text("/computer/one/config.xml"))


class SecretInAFolder(Race):
    rights = (*MANAGER, "Job/Configure")
    prerequisites, store = "- folder: F", "F"

    def declared(self, n):
        secret = ", password: first" * (n == 0)
        return (
            f"- {{credentials: c, store: '{self.store}', kind: username_password, "
            f"username: v{n}{secret}}}"
        )

    def edit(self, jenkins, n):
        stored.overwrite(jenkins, "c", "password", f"rotated-{n}", self.store)

    def edited(self, jenkins):
        return stored.stored(jenkins, "c", self.store)["password"]


class CredentialsByClass(SecretInAFolder):
    rights, prerequisites, store = None, "", ""

    def declared(self, n):
        secret = ", password: first" * (n == 0)
        return f"- {{credentials: c, kind: {LOGIN_TAG}, arguments: {{username: v{n}{secret}}}}}"


class DescriptionOfCredentials(Race):
    rights = MANAGER

    def declared(self, n):
        description = ", description: x0" * (n == 0)
        return f"- {{credentials: c, kind: secret_text, secret: hush-{n}{description}}}"

    def edit(self, jenkins, n):
        stored.overwrite(jenkins, "c", "description", f"x{n}")

    def edited(self, jenkins):
        return stored.stored(jenkins, "c").get("description")


class Domain(InConfig):
    rights, page, tag = MANAGER, stored.domain_path(domain="d"), "description"

    def declared(self, n):
        domain = f"{{name: d, hostnames: v{n}}}"
        return f"- {{credentials: c, kind: secret_text, secret: hush-{n}, domain: {domain}}}"

    def edit(self, jenkins, n):
        assert DOMAIN_TAG in jenkins.ui.text(f"{self.page}/config.xml")
        super().edit(jenkins, n)


class User(Race):
    def declared(self, n):
        return f"- {{user: john, full_name: v{n}}}"

    def edit(self, jenkins, n):
        set_user(jenkins, id="john", description=f"x{n}", tokens={f"t{n}": f"11{n:032}"})

    def edited(self, jenkins):
        with connect(jenkins) as controller:
            user = controller.bridge.call("user", id="john")
        return user["description"], user["token_names"]


class Realm(Race):
    def declared(self, n):
        return f"- {{security_realm: local, arguments: {{allowsSignup: {n % 2 == 0}}}}}"

    def edit(self, jenkins, n):
        other = "false" if self.edited(jenkins) == "true" else "true"
        edit(jenkins, r"<enableCaptcha>\w+", f"<enableCaptcha>{other}")

    def edited(self, jenkins):
        return re.search(r"<enableCaptcha>(\w+)", read(jenkins))[1]


class Roles(Race):
    plugins = ("role-strategy",)

    def declared(self, n):
        admin = f"global: {{admin: {{permissions: [Overall/Administer], users: [admin, v{n}]}}}}"
        items = ", items: {team: {pattern: x0, permissions: [Job/Read]}}" * (n == 0)
        return f"- {{authorization_strategy: roleBased, roles: {{{admin}{items}}}}}"

    def edit(self, jenkins, n):
        edit(jenkins, r'pattern="x\d+"', f'pattern="x{n}"', target="authorization")

    def edited(self, jenkins):
        return re.findall(r'pattern="x\d+"', read(jenkins, "authorization"))


class ListInASetting(Race):
    def declared(self, n):
        home = ", home: /x0" * (n == 0)
        tools = f"[{{name: ours, home: /v{n}}}, {{name: theirs{home}}}]"
        return f"- {{setting: jdk, values: {{installations: {tools}}}}}"

    def edit(self, jenkins, n):
        ((ours, theirs),) = get(jenkins, "jdk", "installations")
        put(jenkins, "jdk", installations=[ours, theirs | {"home": f"/x{n}"}])

    def edited(self, jenkins):
        return get(jenkins, "jdk", "installations")[0][1]["home"]


RACES = [
    *(JobByXml, PipelineByAttributes, CredentialsOfAFolder, ViewsOfAFolder),
    *(ViewByAttributes, ViewByXml, OfflineNode),
    *(SecretInAFolder, CredentialsByClass, DescriptionOfCredentials, Domain),
    *(User, Realm, Roles, ListInASetting),
]


@contextmanager
def before_request(monkeypatch, number, act, rights=None):
    """Calls `act` before the product's request of that number, and lists the requests.

    Without Administer nothing can guard the instant before a config's POST, which is not counted.
    """
    seen, acting, exchange = [], [], Transport.exchange

    def counted(self, method, url, *rest):
        if not acting and not (rights and method == "POST" and url.endswith("config.xml")):
            seen.append(url)
            if len(seen) == number:
                acting.append(True)
                act()
                acting.clear()
        return exchange(self, method, url, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(Transport, "exchange", counted)
        yield seen


def edit_before_each_request(jenkins, race, monkeypatch, rights, prepare, write):
    for n in count(1):
        prepare(n)
        before, theirs = race.edited(jenkins), []

        def someone_else(n=n, theirs=theirs):
            race.edit(jenkins, n)
            theirs.append(race.edited(jenkins))

        with before_request(monkeypatch, n, someone_else, rights) as seen:
            write()
        if not theirs:
            assert n > 3
            return
        assert theirs != [before]
        assert [race.edited(jenkins)] == theirs, f"undone before {seen[n - 1]}, of {seen}"


@pytest.mark.parametrize(
    ("race", "rights"),
    [pytest.param(race(), None, id=race.__name__) for race in RACES]
    + [pytest.param(r(), r.rights, id=f"{r.__name__}-no-administer") for r in RACES if r.rights],
)
def test_an_apply_undoes_no_edit(jenkins, tmp_path, monkeypatch, race, rights):
    jenkins.need_plugins(*race.plugins)
    workspace = Workspace(tmp_path, jenkins)
    workspace.declare(race.prerequisites, race.declared(0))
    workspace.converge()
    if rights:
        workspace.log_in("limited", rights)

    def apply():
        run = workspace.apply()
        assert len(run.changed) == 1, run.document["resources"][0]["message"]

    def declare(n):
        workspace.declare(race.declared(n))

    edit_before_each_request(jenkins, race, monkeypatch, rights, declare, apply)
    workspace.assert_quiet()


def test_an_edit_just_after_a_write_is_not_taken_for_jenkins_own_form(
    jenkins, tmp_path, monkeypatch
):
    workspace = Workspace(tmp_path, jenkins)
    workspace.settle(job("app", project("v0")))
    for n in count(1):
        workspace.declare(job("app", project(f"v{n}")))
        with before_request(monkeypatch, n, lambda: jenkins.ui.edit("app", ">make", ">rm")) as seen:
            workspace.converge()
        workspace.converge()
        assert ">make<" in jenkins.ui.config("app")
        if len(seen) < n:
            return


def test_an_update_without_administer_keeps_descriptions_in_any_script(jenkins, tmp_path):
    entry = "- {{credentials: c, kind: secret_text, secret: hush-{0}, {1} domain: {{name: d, {1}"
    entry += " hostnames: v{0}}}}}"
    workspace = Workspace(tmp_path, jenkins)
    workspace.settle(entry.format(1, "description: Zoë 鍵,"))
    workspace.log_in("limited", MANAGER).settle(entry.format(2, ""))
    domain = jenkins.ui.json(stored.domain_path(domain="d"), depth=1)
    assert {each["description"] for each in (domain, *domain["credentials"])} == {"Zoë 鍵"}
