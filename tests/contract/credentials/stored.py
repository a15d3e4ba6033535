"""Credentials as the controller holds them, read and changed without the product."""

import base64
import re

from lxml import etree

from jenkins_cm.sandbox.model.credentials import Store
from jenkins_cm.sandbox.xstream.markup import write
from tests.contract.target import SEALED, job_path

REVEAL = """
import com.cloudbees.plugins.credentials.*
def request = org.kohsuke.stapler.Stapler.currentRequest
def folder = request.getParameter('folder')
def owner = folder ? Jenkins.get().getItemByFullName(folder) : Jenkins.get()
def store = CredentialsProvider.lookupStores(owner).find { it.context == owner }
def domain = store.domains.find { (it.name ?: '_') == request.getParameter('domain') }
def id = request.getParameter('id')
def found = domain ? store.getCredentials(domain).find { it.id == id } : null
if (found) print Jenkins.XSTREAM2.toXML(found).replaceAll(/\\{[A-Za-z0-9+\\/=]{20,}\\}/) {
    def plain = hudson.util.Secret.decrypt(it)?.plainText?.getBytes('UTF-8')
    '{' + (plain == null ? SecretBytes.fromString(it).plainData : plain).encodeBase64() + '}'
}
null
"""


def domain_path(folder="", domain="_"):
    return (
        f"{job_path(folder)}/credentials/store/{'folder' if folder else 'system'}/domain/{domain}"
    )


def _revealed_xml(jenkins, identifier, folder, domain):
    """Each secret is its plain bytes, in base64 between braces."""
    if jenkins.real:
        return jenkins.groovy(REVEAL, folder=folder, domain=domain, id=identifier)
    with jenkins.sandbox.inside() as inside:
        holder = Store(inside, inside.items.get(folder)).domain(domain)
        found = holder and holder.get(identifier)
        return found and re.sub(
            SEALED,
            lambda sealed: f"{{{base64.b64encode(inside.cipher.decrypt(sealed[0])).decode()}}}",
            write(found),
        )


def stored(jenkins, identifier, folder="", domain="_"):
    """Its class and its fields by tag, with each secret as bytes. None if it is not there."""
    if not (xml := _revealed_xml(jenkins, identifier, folder, domain)):
        return None
    root = etree.fromstring(xml)
    fields = {"class": root.tag.rpartition(".")[2]}
    for leaf in root.iter():
        if len(leaf) == 0 and leaf.text:
            secret = re.fullmatch(r"\{(.*)\}", leaf.text)
            fields[leaf.tag] = base64.b64decode(secret[1]) if secret else leaf.text
    return fields


def overwrite(jenkins, identifier, tag, text, folder="", domain="_"):
    """Change one field, and enter every secret again, as the web form does."""
    root = etree.fromstring(_revealed_xml(jenkins, identifier, folder, domain))
    for leaf in root.iter():
        if secret := re.fullmatch(r"\{(.*)\}", leaf.text or ""):
            binary = leaf.tag.endswith("Bytes")
            leaf.text = secret[1] if binary else base64.b64decode(secret[1]).decode()
    root.find(f".//{tag}").text = text
    path = f"{domain_path(folder, domain)}/credential/{identifier}/config.xml"
    jenkins.ui.do(path, etree.tostring(root, encoding="unicode"))
