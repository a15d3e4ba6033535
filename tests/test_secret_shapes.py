"""What counts as a secret by its name or shape, and what does not."""

import pytest

from jenkins_cm import secrets
from jenkins_cm.config_xml import parse, secret_texts

SECRET_NAMES = """
    password PGPASSWORD bindPassword managerPasswordSecret passwordHash passphrase DB_PASS db.pass
    pass SSHPASS storePass NEXUS_PWD dbPwd CREDS_PSW GITHUB_PAT TOKEN apiToken authtoken TOKEN_2
    secretBytes client-secret API_KEY apiKey APIKEY secret__key STRIPE_KEY signing-key privateKey
    AWS_SECRET_ACCESS_KEY SECRET_KEY_BASE DB_PASSWORD_PROD GITHUB_TOKEN_READ KEYSTORE_PASSWORD_B64
    SLACK_WEBHOOK SLACK_WEBHOOK_URL webhookUrl encryptedValue uploadedKeystoreBytes --password
"""
HARMLESS_NAMES = """
    key keyword keywords passive bypass compass passed PATH pattern PWD OLDPWD monkey hotkey
    publicKey PUBLIC_KEY SSH_PUBLIC_KEY host_key CACHE_KEY SONAR_PROJECT_KEY projectKey sortKey
    credentialsId tokenCredentialId passwordVariable PASSWORD_FILE SECRET_NAME TOKEN_URL TOKEN_TTL
    AWS_ACCESS_KEY_ID keyFileVariable keystore tokenMacro tokenizer secretary api_tokens hookUrl
    CLASSPATH COMPAT passRate MAX_TOKENS
"""


@pytest.mark.parametrize("name", SECRET_NAMES.split())
def test_a_secret_name(name):
    assert secrets.is_secret(name, "s3same-1")


@pytest.mark.parametrize("name", HARMLESS_NAMES.split())
def test_a_harmless_name(name):
    assert not secrets.is_secret(name, "s3same-1")


@pytest.mark.parametrize("value", ["", " ", "true", "False", "${DB_PASS}", "$DB_PASS", "%PW%", 3])
def test_a_flag_or_a_reference_is_no_secret(value):
    assert not secrets.is_secret("password", value)


def test_a_word_or_a_path_is_a_secret_only_under_a_name_that_leaves_no_doubt():
    assert not secrets.is_secret("TEAM_KEY", "payments")
    assert not secrets.is_secret("TLS_KEY", "/etc/ssl/private/ci.pem")
    assert secrets.is_secret("API_KEY", "payments")


@pytest.mark.parametrize(
    "marked",
    [
        "git clone https://«bot:pa$s@word»@example.org/a@b",
        "redis://«:sesame»@cache:6379",
        "https://«0a1b2c3d4e5f»@example.org/app.git",
        "https://«TOKEN»@example.org/ https://«0a1b2c3d4e5f»:@example.org/",
        "jdbc:postgresql://db/x?user=a&password=«sesame»&ssl=true",
        "Server=db;User Id=sa;Password=«sesame»;",
        "https://example.org/build?token=«sesame»",
        "mvn -Dsonar.token=«sesame» verify",
        "export DB_PASS='«open sesame»'\nmake",
        "def apiKey = '«sesame»'",
        "login(user: 'a', password: '«sesame»')",
        '{"client_secret": "«sesame»", "a": 1}',
        "db:\n  password: «s3same»\n",
        "db.password = «s3same»",
        "docker login --password «sesame» registry",
        "<server><id>a</id><password>«se same»</password></server>",
        "<passphrase><![CDATA[«a<b>c»]]></passphrase>",
        '<property name="db.password" value="«sesame»"/>',
        '<db password="«sesame»"/>',
        "curl -s -u bot:«sesame» https://example.org/",
        "curl -H 'Authorization: Bearer «s3same.1»' example.org",
        "https://hooks.slack.com/services/«T0/B0/sesame»",
        "https://discord.com/api/webhooks/«1234/sesame»",
        "https://example.webhook.office.com/webhookb2/«a1@b2/IncomingWebhook/c3»",
        "echo «ghp_" + "a1" * 18 + "» | gh auth login",
        "a\n«-----BEGIN RSA PRIVATE KEY-----\nAAAA\n-----END RSA PRIVATE KEY-----»\nb",
        "a «{AQAAABAAAAAQc2VhbGVk}» b «#jbcrypt:$2a$10$abc» c",
    ],
)
def test_a_secret_inside_a_text_is_cut_out(marked):
    parts = marked.replace("»", "«").split("«")
    scrubbed = secrets.scrub("".join(parts))
    assert scrubbed == "(hidden)".join(parts[::2])
    assert secrets.spans(scrubbed) == []


@pytest.mark.parametrize(
    "text",
    [
        "ssh://git@example.org:7999/app.git git@example.org:app.git",
        "https://jdoe@example.org/app.git https://John.Doe2@example.org/",
        "https://${USER}:${PASS}@example.org/ https://$U:$P@example.org/ https://$TOKEN@example.org",
        "https://example.org:8080/a@b",
        'TOKEN=$(cat token); export DB_PASS="$1"; PASSWORD=`pw`; PASS=0',
        "def token = readToken()\ntoken=read(1)\npassword = other\nif (token == 'abcd') {}",
        "environment { API_TOKEN = credentials('api') }",
        "usernamePassword(credentialsId: 'git', passwordVariable: 'PASSWORD')",
        "docker login --password-stdin registry; login --password $PW; a --token --verbose",
        "<password>${env.PW}</password> <password/> usage: login <password> host",
        "curl -u $USER:$PASS -H 'Authorization: Bearer $TOKEN' example.org",
        "credentials:my-token: 'kind' is needed",
        "password: a password has 1 to 72 bytes",
        "echo ${aVeryLongVariableNameThatHasOver32Letters}",
    ],
)
def test_a_text_that_only_speaks_of_secrets_stays(text):
    assert secrets.scrub(text) == text


@pytest.mark.parametrize(
    ("name", "text", "doubtful"),
    [
        ("command", "deploy Xk3pQ9zL2mV8bN4cR7tY1wE6", True),
        ("content", "user: ci\npassword: sesame\n", True),
        ("passwordForProxy", "sesame", True),
        ("TEAM_KEY", "payments", True),
        ("command", "git checkout " + "0a1b2c3d" * 5, False),
        ("credentialsId", "0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d0a1b", False),
        ("command", "java org/example/Ec2FleetCloudConfiguration2Builder", False),
        ("public_keys", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIXk3pQ9zL2mV8bN4cR7tY1wE6", False),
        ("passwordVariable", "PASSWORD", False),
    ],
)
def test_what_is_worth_a_look(name, text, doubtful):
    assert secrets.may_hold_secret(name, text) is doubtful


def test_a_variable_or_a_parameter_goes_by_its_name():
    strings = "".join(f"<string>{s}</string>" for s in ("DB_PASS", "one", "A", "TOKEN", "B", "c"))
    parameter = "<{0}><name>{1}</name><defaultValue>{2}</defaultValue></{0}>"
    root = parse(
        f"<a><tree-map><default/><int>3</int>{strings}</tree-map>"
        + parameter.format("a.StringParameterDefinition", "API_TOKEN", "two")
        + parameter.format("a.StringParameterDefinition", "BRANCH", "main")
        + parameter.format("a.CredentialsParameterDefinition", "API_TOKEN", "an-id")
        + "<variable><key>DB_PASS</key><value>three</value></variable></a>",
        "a.xml",
    )
    assert secret_texts(root) == ["one", "two", "three"]
