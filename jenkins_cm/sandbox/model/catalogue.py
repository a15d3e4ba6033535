"""The plugins that the sandbox has heard of: those it starts with, and its update centre."""

from __future__ import annotations

from dataclasses import dataclass

from jenkins_cm.sandbox.xstream.recorded import records


@dataclass(frozen=True, slots=True)
class Release:
    name: str
    version: str
    packages: str = ""
    """The beginnings of its classes' names, apart by spaces. The longest match wins."""
    needs: str = ""
    installed: bool = True
    latest: str | None = None
    """What the update centre offers, where that is newer than what a new sandbox has."""


_ORG = "org.jenkinsci.plugins"
CORE_PACKAGES = (
    "java.", "hudson.model.", "hudson.tasks.", "hudson.triggers.", "hudson.scm.NullSCM",
    "hudson.views.", "hudson.slaves.", "hudson.security.", "hudson.util.", "hudson.tools.",
    "hudson.markup.", "hudson.search.", "hudson.node_monitors.", "hudson.ProxyConfiguration",
    "jenkins.model.", "jenkins.triggers.", "jenkins.security.", "jenkins.tasks.", "jenkins.slaves.",
    "jenkins.mvn.", "jenkins.scm.Default", "jenkins.management.", "jenkins.fingerprints.",
)  # fmt: skip

RELEASES = [
    Release("active-directory", "2.41", "hudson.plugins.active_directory.", "mailer"),
    Release("branch-api", "2.1280.v0d4e5b_b_460ef", "jenkins.branch.", "cloudbees-folder scm-api"),
    Release("cloudbees-folder", "6.1100.ve9eed61d16c4", "com.cloudbees.hudson.plugins.folder."),
    Release("credentials", "1502.v5c95e620ddfe", "com.cloudbees.plugins.credentials.", "structs"),
    Release("display-url-api", "2.217.va_6b_de84cc74b_", f"{_ORG}.displayurlapi."),
    Release("git-client", "6.6.1", f"{_ORG}.gitclient. hudson.plugins.git.GitTool", "credentials"),
    Release("git", "5.10.1", "hudson.plugins.git. jenkins.plugins.git.", "git-client scm-api"),
    Release("mailer", "534.v1b_36f5864073", "hudson.tasks.Mailer hudson.tasks.SMTPAuthentication",
            "display-url-api"),
    Release("matrix-auth", "3.2.8",
            f"{_ORG}.matrixauth. hudson.security.AuthorizationMatrixProperty "
            "hudson.security.GlobalMatrix hudson.security.ProjectMatrix "
            "com.cloudbees.hudson.plugins.folder.properties.AuthorizationMatrixProperty"),
    Release("matrix-project", "917.v22eda_817646e", "hudson.matrix.", "script-security"),
    Release("plain-credentials", "199.v9f8e1f741799", f"{_ORG}.plaincredentials.", "credentials"),
    Release("scm-api", "728.vc30dcf7a_0df5", "jenkins.scm.api. jenkins.scm.impl.", "structs"),
    Release("script-security", "1402.1405.vc96e74964250", f"{_ORG}.scriptsecurity."),
    Release("ssh-credentials", "361.vb_f6760818e8c",
            "com.cloudbees.jenkins.plugins.sshcredentials.", "credentials variant"),
    Release("structs", "362.va_b_695ef4fdf9", f"{_ORG}.structs."),
    Release("variant", "70.va_d9f17f859e0"),
    Release("workflow-api", "1413.v2ff1a_5e720fa_", f"{_ORG}.workflow.flow.", "workflow-step-api"),
    Release("workflow-cps", "4350.vcc65d4958821", f"{_ORG}.workflow.cps.",
            "script-security workflow-scm-step workflow-support"),
    Release("workflow-job", "1571.1580.v18e46842c125", f"{_ORG}.workflow.job.", "workflow-support"),
    Release("workflow-multibranch", "821.vc3b_4ea_780798", f"{_ORG}.workflow.multibranch.",
            "branch-api workflow-cps workflow-job"),
    Release("workflow-scm-step", "466.va_d69e602552b_", "", "workflow-step-api"),
    Release("workflow-step-api", "710.v3e456cc85233", "", "structs"),
    Release("workflow-support", "1015.v785e5a_b_b_8b_22", "", "workflow-api script-security"),
    # From here on the version numbers are the sandbox's own, and name no real release.
    Release("aws-credentials", "1.0", "com.cloudbees.jenkins.plugins.awscredentials.",
            "credentials"),
    Release("credentials-binding", "1.0", f"{_ORG}.credentialsbinding.", "plain-credentials"),
    Release("github-branch-source", "1.0", f"{_ORG}.github_branch_source.", "git"),
    Release("gitlab-plugin", "1.0", "com.dabsquared.gitlabjenkins.", "git"),
    Release("junit", "1.0", "hudson.tasks.junit. hudson.tasks.test.", latest="1.1"),
    Release("ldap", "1.0", "hudson.security.LDAPSecurityRealm jenkins.security.plugins.ldap.",
            "mailer"),
    Release("lockable-resources", "1.0", "org.jenkins.plugins.lockableresources.", "mailer"),
    Release("maven-plugin", "1.0", "hudson.maven.", "mailer"),
    Release("pam-auth", "1.0", "hudson.security.PAMSecurityRealm"),
    Release("pipeline-groovy-lib", "1.0", f"{_ORG}.workflow.libs.", "workflow-cps"),
    Release("role-strategy", "1.0", "com.michelin.cio.hudson.plugins.rolestrategy."),
    Release("ssh-slaves", "1.0", "hudson.plugins.sshslaves.", "ssh-credentials"),
    Release("sshd", "1.0", "org.jenkinsci.main.modules.cli.auth.ssh."),
    Release("ansicolor", "1.0", "hudson.plugins.ansicolor.", "workflow-api", installed=False),
    Release("ant", "1.0", "hudson.tasks.Ant", "structs", installed=False),
    Release("basic-branch-build-strategies", "1.0", "jenkins.branch.buildstrategies.",
            "branch-api", False),
    Release("build-timeout", "1.0", "hudson.plugins.build_timeout.", "token-macro", False),
    Release("command-launcher", "1.0", "hudson.slaves.CommandLauncher", "script-security", False),
    Release("configuration-as-code", "1.0", installed=False),
    Release("github-oauth", "1.0", f"{_ORG}.GithubSecurityRealm", installed=False),
    Release("javadoc", "1.0", "hudson.tasks.JavadocArchiver", installed=False),
    Release("oic-auth", "1.0", f"{_ORG}.oic.", installed=False),
    Release("resource-disposer", "1.0", f"{_ORG}.resourcedisposer.", installed=False),
    Release("saml", "1.0", f"{_ORG}.saml.", installed=False),
    Release("timestamper", "1.0", "hudson.plugins.timestamper.", "workflow-api", installed=False),
    Release("token-macro", "1.0", f"{_ORG}.tokenmacro.", "structs", installed=False),
    Release("ws-cleanup", "1.0", "hudson.plugins.ws_cleanup.", "resource-disposer", False),
]  # fmt: skip

_BY_HAND = {release.name for release in RELEASES}
RECORDED_OWNERS = {name: record.get("plugin", "") for name, record in records().items()}
RELEASES += (
    Release(name, "1.0", installed=False)
    for name in sorted(set(RECORDED_OWNERS.values()) - _BY_HAND - {""})
)
CATALOGUE = {release.name: release for release in RELEASES}
