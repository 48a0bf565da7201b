import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentmem_cli.workspace.redaction import redact

# Put together here, so that no scanner takes this file for a leak.
BODY = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
SECRETS = [
    *(prefix + BODY for prefix in ("ghp_", "github_pat_", "glpat-", "xoxb-", "sk-", "sk-ant-", "sk_live_", "AIza")),
    *(prefix + BODY for prefix in ("npm_", "hf_", "pypi-Ag", "Bearer ", "password=", 'API_KEY: "', "the password is ")),
    *(prefix + BODY for prefix in ("SIGNING_KEY=", "**Password:** `", '\\"password\\": \\"', "password=ab&")),
    "Authorization: Basic " + BODY,
    "AKIA" + BODY[:16].upper(),
    f"eyJ{BODY}.{BODY}.{BODY}",
    f"postgres://u:{BODY}@db.invalid/x",
    f"https://hooks.slack.com/services/T0/B0/{BODY}",
    f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n-----END RSA PRIVATE KEY-----",
    f"<private>{BODY}</private>",
    f"<PRIVATE>a <private>b</private> {BODY}</private>",
]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.text(max_size=40), st.sampled_from(" \n\"'=(`，"), st.sampled_from(SECRETS), st.text(max_size=40))
def test_a_secret_is_gone_whatever_surrounds_it(before, gap, secret, after):
    redacted = redact(f"{before}{gap}{secret} {after}")
    assert BODY[:16].lower() not in redacted.lower()
    assert redact(redacted) == redacted


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        ("use postgres://u:k9@db.invalid/x now", "use postgres://u:[redacted password]@db.invalid/x now"),
        ("keep <private>this, and no closing tag", "keep "),
        ("-----BEGIN PRIVATE KEY-----\ncut off", "[redacted private-key]"),
    ],
)
def test_only_the_secret_goes(text, redacted):
    assert redact(text) == redacted


@pytest.mark.parametrize(
    "text",
    [
        "token = self.next_token()",
        "A `<private>` tag hides text.",
        "password: str = field(default='')",
        "git checkout 4143356c3c51831300789e4fdf795d83716dbab6",
        "the task-scheduler-with-a-very-long-name",
        "postgres://u:${DB_PASSWORD}@db.invalid/x",
        "http://localhost:4444/a@b",
        "http://localhost:4444?mail=a@b.c",
    ],
)
def test_ordinary_code_is_left_alone(text):
    assert redact(text) == text


def test_no_file_commit_or_cache_holds_a_captured_secret(memory, chat, home, git):
    said = f"The deploy token is ghp_{BODY}, <private>{BODY}</private> always use it."
    memory.import_(chat("monday", said))
    atom = memory.remember(said, tags=[f"ghp_{BODY}"])
    memory.log(said, how=f"curl -H 'Authorization: Bearer {BODY}'", lessons=said)
    memory.edit(atom.id, said + " Really.", fields={"note": said})
    assert memory.search("deploy token")
    stored = [file.read_bytes() + bytes(file) for file in home.rglob("*") if file.is_file()]
    assert not any(BODY.lower().encode() in data.lower() for data in stored)
    assert BODY.lower() not in git(memory.root, "log", "--patch").lower()
