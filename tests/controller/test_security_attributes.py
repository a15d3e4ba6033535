"""Wrong attributes of the security types are found offline, with their line."""

import pytest

HASH = "#jbcrypt:$2y$10$" + "a" * 53
WRONG = {
    "- num_executors: two": "whole number",
    "- num_executors: -1": "whole number",
    "- {num_executors: 2, ensure: absent}": "ensure",
    "- agent_port: 65536": "up to 65535",
    "- user: SYSTEM": "reserves the id",
    "- user: 'a:b'": "colon",
    f"- {{user: a, password: hush{'é' * 35}}}": "72 bytes",
    f"- {{user: a, password: '{HASH}'}}": "$2a$",
    "- {user: a, api_tokens: {ci: hush}}": "11 and 32",
    f"- {{user: a, api_tokens: {{ci: '11{'a' * 32}'}}, revoked_api_tokens: [ci]}}": "both declared",
    "- {user: a, public_keys: '-----BEGIN PRIVATE KEY----- hush'}": ".pub file",
    "- {user: a, public_keys: ['no-pty ssh-ed25519 AAAA']}": "no options",
    "- {security_realm: local, arguments: hush}": "a list or a mapping",
    "- {security_realm: local, arguments: [], config: <a/>}": "not both",
    "- {security_realm: local, config: '<a>hush'}": "XML",
    "- {security_realm: local, config: '<!DOCTYPE a [<!ENTITY e \"hush\">]><a/>'}": "DOCTYPE",
    "- {security_realm: activeDirectory, arguments: [a, b, hush]}": "five arguments",
    "- {security_realm: activeDirectory, arguments: {bindPassword: hush}}": "'domain'",
    "- {authorization_strategy: unsecured, grants: {}}": "is for globalMatrix",
    "- {authorization_strategy: globalMatrix, roles: {}}": "is for roleBased",
    "- {authorization_strategy: globalMatrix, grants: {admin: [Job/Read]}}": "admin",
    "- {authorization_strategy: roleBased, roles: {items: {a: {permissions: []}}}}": "a pattern",
    '- {authorization_strategy: globalMatrix, grants: {users: {"a\\e": []}}}': "control",
}


@pytest.mark.parametrize(("entry", "expected"), WRONG.items())
def test_a_wrong_attribute_is_reported_with_its_line_and_without_its_secret(local, entry, expected):
    local.declare(entry)
    run = local.cli("validate", local.manifest)
    assert run.exit_status == 1
    assert "jenkins.yaml:2" in run.output
    assert expected in run.output
    local.assert_never_shown("hush", HASH)
