import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probanda.models.events import Claim, ToolCall
from probanda.models.masking import mask, redact

COMMANDS = [
    "deploy --token {}",
    "redis-cli -h db -a {} ping",
    "curl -sSfu a:{} host",
    "curl -sSfua:{} host",
    "curl --user a:{} host",
    "python -m twine upload -u me -p {} dist/a.whl",
    "keytool -list -storepass {}",
    "keytool -importkeystore -srcstorepass {}",
    "mysqldump -uroot -p{} db",
    "mongodump -u a -p {}",
    "sshpass -p {} ssh host",
    "ldapsearch -xw {} cn",
    "migrate -database root:{}@tcp(db:3306)/app",
]
TEXTS = [
    "password=b'{}'",
    'api_key: Some("{}")',
    r"api_key: Some(\"{}\")",
    "Settings(token=SecretStr('{}'), debug=True)",
    "auth=('me', '{}')",
    "[(b'x-api-key', b'{}')]",
    "{{'password': ['{}']}}",
    "CREATE ROLE app WITH PASSWORD '{}'",
    "create user a identified with mysql_native_password by '{}'",
    "dial root:{}@tcp(db)/app",
    "no route to app:{}@db:5432",
    "could not reach postgres://app:{}@db/x",
]
QUOTINGS = [
    lambda line: line,
    lambda line: f"Command '{shlex.split(line)}' returned non-zero exit status 1.",
    lambda line: f"failed: {json.dumps(shlex.split(line))}",
    lambda line: "failed: " + " ".join(map(json.dumps, shlex.split(line))),
    lambda line: f"RuntimeError({line!r})",
]
ERRORS = [*TEXTS, *(quote(line) for line in COMMANDS for quote in QUOTINGS)]
SECRETS = st.text("QZ7_.!", min_size=2, max_size=30).map("Q{}Z".format)


def stored(**fields):
    return redact(ToolCall(id="1", agent="a", at=1, tool="bash", ok=False, **fields)).model_dump_json()


@pytest.mark.parametrize("line", COMMANDS)
def test_a_command_is_stored_without_its_secret(line):
    assert "hunter2" not in stored(args={"command": shlex.join(line.format("hunter2").split())})


def test_an_error_is_stored_without_its_secret():
    assert [error for error in ERRORS if "hunter2" in stored(error=error.format("hunter2"))] == []


@given(st.sampled_from(ERRORS), SECRETS, st.integers(200, 300))
def test_no_part_of_a_secret_is_left_wherever_the_cut_falls(error, secret, before):
    text = f"{'x' * before} {error.format(secret)}"
    assert not {"Q", "Z"} & set(stored(error=text))
    assert mask(mask(text)) == mask(text)


def test_a_secret_across_the_cut_leaves_no_half():
    assert "hunt" not in stored(error="x" * 281 + " postgres://a:hunter2@db")


def test_an_address_is_masked_in_errors_and_claims():
    assert "example" not in stored(error="author <jo.b+x@mail.example.org> is unknown")
    assert redact(Claim(id="1", agent="a", at=1, subject="s", text="Sent to a@b.io.")).text == "Sent to ***."


@pytest.mark.parametrize(
    "text",
    [
        "git@github.com: Permission denied, git@github.com:a/b.git, me@host.example.org:/srv",
        "pkg@1.2.3 @scope/pkg@2.0.0-beta.rc mod@v1.2.3 icon@2x.png getty@tty1.service npm:pkg@1.2.3",
        "date -u +%H:%M, rsync -avu host:dir ., mkdir -p a, image:tag@sha256:12ab",
        "if action in ('pass', 'fail'):",
        "missing fields ['password', 'email', 'name'], unknown flags ['--token', '--verbose']",
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert mask(text) == text
