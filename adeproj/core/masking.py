"""Masking credentials. A pattern needs a vendor's prefix or a name before it, so hashes and UUIDs never match."""

import re

MASK = "[masked]"

_PREFIXED = (
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}",  # Anthropic, OpenAI, OpenRouter
    r"sk-(?=[a-z]*[A-Z\d])[A-Za-z\d]{20,}",
    r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z\d]{16,}",  # Stripe
    r"gh[pousr]_[A-Za-z\d]{30,}|github_pat_\w{30,}",
    r"gl(?:pat|dt|rt|ptt|cbt|oas)-[\w.-]{19,}[\w-]",  # GitLab
    r"(?:AKIA|ASIA)[A-Z\d]{16}(?![A-Z\d])",  # AWS
    r"AIza[\w-]{35}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}",  # Google
    r"(?:xox[abeoprs]|xapp)-\d[\w-]{10,}",  # Slack
    r"lin_(?:api|oauth|wh)_[A-Za-z\d]{30,}",  # Linear
    r"(?:npm|hf|gsk|sbp|dop_v1|shpat|ntn)_[A-Za-z\d]{30,}|xai-[A-Za-z\d]{40,}",
    r"pypi-Ag[\w-]{40,}|dckr_pat_[\w-]{20,}|hvs\.[\w-]{24,}|AGE-SECRET-KEY-1[A-Z\d]{50,}",
    r"SG\.[\w-]{20,}\.[\w-]{30,}",  # SendGrid
    r"(?:bot)?\d{8,10}:AA[\w-]{33}",  # Telegram
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}",  # a signed JWT
    r"ade_[\w-]{43}",  # this server's own
)
_KEY_LINE = r"(?:\s|\\[nr]|>)++(?:[A-Za-z\d+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+)"
_KEY_END = r"(?:(?:\s|\\[nr]|>)++[A-Za-z\d+/=]{1,15}+){0,2}(?:\s|\\[nr]|>)*+-----END [A-Z ]{11,40}-----"
_NAME = r"(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private|account|auth)[ _-]?key)"

_CERTAIN = re.compile(
    "|".join(
        (
            rf"(?<![A-Za-z\d-])(?:{'|'.join(_PREFIXED)})",
            rf"-----BEGIN [A-Z ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----(?:{_KEY_LINE})+(?:{_KEY_END})?",
            r"(?<=hooks\.slack\.com/services/)[\w/]{20,}|(?<=discord\.com/api/webhooks/)[\w/-]{40,}",
        )
    ),
    re.ASCII,
)
_IN_ADDRESS = re.compile(r"(?<=://)([^\s:/@]{0,200}:)(?![$<{\[*]|\d+[/?#,])([^\s/]{1,200})(?=@[\w\[])")
_ASSIGNED = r"""(?:["'`*]{0,2}[ \t]{0,4}(?::=|=>|[:=])| is:? )[ \t*]{0,4}["'`]?"""
_VALUE = r"""[^\s"'`<>(){}\[\],;&]{8,400}+(?![(\[{])"""
_NAMED = re.compile(rf"({_NAME}{_ASSIGNED}|\b(?:Bearer|Authorization: (?:Basic|Token)) )({_VALUE})", re.IGNORECASE)
_REFERENCE = re.compile(
    r"[$%/~.].*|\w+://.*|[A-Z\d]+(?:_[A-Z\d]+)+|[a-z_]+\d{0,3}(?:[./][A-Za-z_]+\d{0,3})+|[\d.:TZ-]+"
)


def mask(text: str) -> str:
    text = _IN_ADDRESS.sub(rf"\1{MASK}", _CERTAIN.sub(MASK, text))
    return _NAMED.sub(_masked_if_credential, text)


def _masked_if_credential(found: re.Match[str]) -> str:
    name, value = found[1], found[2].rstrip(".")
    return name + MASK + found[2][len(value) :] if _is_credential(name, value) else found[0]


def _is_credential(name: str, value: str) -> bool:
    """As against a word, a number, a path or the name of a variable."""
    if _REFERENCE.fullmatch(value) or not value.isascii():
        return False
    digits, letters = any(map(str.isdigit, value)), any(map(str.isalpha, value))
    if name.lower().rstrip(" :\t*\"'`").endswith(" is"):  # "the token is base64-encoded" is prose
        return digits and letters and not re.fullmatch(r"[A-Za-z\d]{1,9}(?:-[a-z]+)+", value)
    in_env_file = re.fullmatch(r"[A-Z_]+=[\"']?", name)
    return letters and bool(digits or in_env_file or len(value) >= 32)
