"""The credentials are put together here, so that no scanner takes this file for a leak."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adeproj.core.masking import patterns
from adeproj.core.masking.patterns import MASK, mask

TAIL = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6uX9b"
PEM = "-----BEGIN {0}-----\n" + f"{TAIL}+/{TAIL}\n" * 3 + "Zm8=\n-----END {0}-----"
CREDENTIALS = [
    *(f"{prefix}{TAIL}" for prefix in ("sk-", "sk-ant-api03-", "sk-proj-", "sk_live_", "ghp_", "github_pat_11A_")),
    *(f"{prefix}{TAIL}" for prefix in ("glpat-", "xoxb-123-456-", "lin_api_", "npm_", "hf_", "ade_abc")),
    "AKIA" + TAIL[:16].upper(),
    "AIza" + TAIL[:35],
    f"123456789:AA{TAIL[:33]}",
    f"eyJ{TAIL}.eyJ{TAIL}.{TAIL}",
    PEM.format("OPENSSH PRIVATE KEY"),
    PEM.format("PRIVATE KEY").replace("\n", "\\n"),
    PEM.format("RSA PRIVATE KEY").replace("\n", "\r\n"),
    PEM.format("RSA PRIVATE KEY").partition("\nZm8")[0],
]


@pytest.fixture(autouse=True, params=[patterns.LONG_TEXT, 0], ids=["short", "long"], scope="module")
def either_engine(request):
    """A long text is masked by another library."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(patterns, "LONG_TEXT", request.param)
        yield


@pytest.mark.parametrize("credential", CREDENTIALS, ids=lambda each: each[:14])
@pytest.mark.parametrize("around", ["Use {} for now.", '"{}"', "KEY={}", "密钥是{}吗"])
def test_a_credential_is_masked_and_nothing_else(credential, around):
    assert mask(around.format(credential)) == around.format(MASK)


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("postgresql://shop:{}@db.example.com:5432/shop", "hunter"),
        ("redis://:{}@127.0.0.1/0", "p@ss:word"),
        ("DB_PASSWORD={}", "correcthorse"),
        ("export AWS_SECRET_ACCESS_KEY='{}'", f"{TAIL[:20]}/{TAIL[20:]}"),
        ('{{"apiKey": "{}", "retries": 3}}', "0123456789abcdef0123456789abcdef"),
        ("The staging password is {}.", "Winter2026!"),
        ("curl -H 'Authorization: Bearer {}' example.com", TAIL),
        ("https://example.com/feed?token={}&page=2", TAIL),
        ('SECRET_KEY = "{}"', "django-insecure-8x(k2#v9q&w1z)m4n7b0c3l6p5r8t!y2u"),
        ("DJANGO_SECRET_KEY={}", "k2v9qw1zm4n7b0c3(l6p5r8ty2u"),
        ('"password": "{}"', "Tr0ub4dor&3;x y"),
        ('{{\\"password\\": \\"{}\\"}}', "s3cr3tPassw0rd"),
        ("DB_PASS={}", "$ecr3tPassw0rd"),
        ("SECRET_KEY_BASE={}", "9fceb02d0ae598e95dc970b74767f193"),
        ("AWS_SECRET_ACCESS_KEY={}", f"/{TAIL}"),
        ("Server=x;Pwd={};Uid=sa", "s3cr3tPassw0rd"),
        ("password={}", "hunter2"),
        ("password: {}", "correcthorsebattery"),
        ("The password for staging is {}", "s3cr3tPassw0rd"),
        ("psql --password {} shop", "s3cr3tPassw0rd"),
        ("curl -u admin:{} example.com", "s3cr3tPassw0rd"),
        ("postgres://app:{}@db/x", "ab3/Xy9+Qz"),
        ("https://hooks.slack.com/services/{}", f"T000/B000/{TAIL}"),
    ],
)
def test_a_value_is_masked_where_its_name_says_what_it_is(form, secret):
    assert mask(form.format(secret)) == form.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "Reverted 9fceb02d0ae598e95dc970b74767f19372d61af8 and 9fceb02.",
        "Request 3f2b8c1e-7d4a-4e9b-a1c5-0b6d8e2f4a7c failed, sha256:" + "ab12" * 16,
        "The token is base64-encoded, and the password is required. The secret: consistency.",
        "Use sk-learn-compatible-estimators-everywhere for the task-0123456789abcdefghijklmn run.",
        "git@github.com:shop/shop.git, ssh://git@example.com:22/x, https://example.com:8443/a@b",
        "postgres://shop:${DB_PASSWORD}@db, password=$DB_PASS1, token: <your-token-123>",
        "token = request.headers.get('X-Token'); api_key = settings.STRIPE_KEY_V2; secret = read_file2(path)",
        "max_tokens=40960000, token: 2026-12-26T10:00:00Z, password: /run/secrets/db1",
        "Idempotency token: 550e8400-e29b-41d4-a716-446655440000, and the commit with the secret: 9fceb02d0ae598e9",
        "token: OAuth2Token, const token = base64Token; existingSecret: postgres-creds-v2",
        "Fix expired token: ENG-12345. Rotate the API key: 2026-Q1-plan. docker://nginx:1.25@sha256:abcdef",
        "The password is bcrypt-hashed. Reset password: Tuesday. ade_memory_import_takes_markdown_notes_and_history",
        "A key begins with -----BEGIN PRIVATE KEY----- and is long.",
        PEM.format("PUBLIC KEY"),
    ],
)
def test_ordinary_text_is_untouched(text):
    assert mask(text) == text


@given(st.lists(st.sampled_from([*CREDENTIALS[:4], "password", "=", ": ", " ", "x://u:", "@h", "abc12345", "\n", "."])))
def test_masking_twice_changes_nothing_more(parts):
    once = mask("".join(parts))
    assert mask(once) == once
