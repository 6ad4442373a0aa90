"""Masking credentials. Each is known by a vendor's prefix or by the name before it, and never by looking random."""

import re
from typing import Any

import regex

from adeproj.core.text import regex_flags

LONG_TEXT = 100_000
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
    r"eyJ[\w-]{8,500}+\.eyJ[\w-]{8,}\.[\w-]{8,}",  # a signed JWT
    r"ade_(?=[a-z_]*[A-Z\d])[\w-]{43}",  # this server's own
)
_KEY_LINE = r"(?>(?:\s|\\[nr]|>)+)(?:[A-Za-z\d+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+)"
_KEY_END = r"(?:(?>(?:\s|\\[nr]|>)+)[A-Za-z\d+/=]{1,15}+){0,2}(?>(?:\s|\\[nr]|>)*)-----END [A-Z ]{11,40}-----"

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
_IN_ADDRESS = re.compile(
    r"((?<=://)[^\s:/@]{0,200}:)(?![$<{\[*]|\d+[/?#,])(?:[^\s/]{1,200}|[^\s@]{1,200})(?=@(?!sha\d+:)[\w\[])"
)
_IN_CURL = re.compile(r"""(\bcurl\b[^\n]{0,300}? (?:-u|--user) ?["']?[^\s:]{1,100}:)(?![$<{\[])[^\s"']+""")

_PASSWORD = r"pass(?:word|wd|phrase)|(?<![a-z])(?:pwd|(?<=_)pass)"
_KEY = r"(?:api|access|secret|private|account|auth|encryption|signing|master|license)[ _-]?key(?:_base)?"
_NAMED = re.compile(
    rf"""(?P<name>(?P<password>{_PASSWORD})|(?P<key>{_KEY})|secret|token)
    (?P<link>[\\"'`*]{{0,2}}[ \t]{{0,4}}(?::=|=>|[:=])[ \t*]{{0,4}}|(?:[ ]for[ ][\w.-]{{1,30}})?[ ]is:?[ ]
      |(?<=--password)[ ]|(?<=--token)[ ]|(?<=--api-key)[ ])
    (?:(?P<quote>\\?["'`])(?P<quoted>[^\n]{{1,400}}?)(?=(?P=quote))|(?P<bare>[^\s"'`]{{1,400}}+))""",
    re.IGNORECASE | re.VERBOSE,
)
_IN_HEADER = re.compile(
    r"(\b(?:Bearer|Authorization: (?:Basic|Token)) )(?=[A-Za-z-]*[\d=])[\w.~+/=-]{16,}", re.IGNORECASE
)
_NEXT_SETTING = re.compile(r"[&;,](?=[\w ]{1,30}=|\[masked)|[.,;:)\]}?]*$")
_REFERENCE = re.compile(
    r"""[<{\[(*%].*|\$(?:[{(].*|[A-Z_\d]+|[a-z_]+)|\w+://.*|[~.]{0,2}(?:/[a-z_.\d-]+)+/?|[\d.:TZ-]+  # stands for one
    |[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|[A-Za-z_]+\d{0,3}(?:\.[A-Za-z_]+\d{0,3})+|[A-Za-z_][A-Za-z_.]*\d{0,3}[(\[].*  # code
    |(?i:required|optional|string|missing|invalid|expired|unknown|undefined|disabled|enabled)""",
    re.VERBOSE,
)
_IDENTIFIER = re.compile(r"(?:(?:[A-Z]{0,4}[a-z]{3,}+|[A-Z]{2,}+|[A-Za-z]?\d{1,6}+)[_-]?){1,6}")
_HASH = re.compile(r"[\da-f-]{7,}", re.IGNORECASE)


def mask(text: str) -> str:
    text = _replace(_CERTAIN, MASK, text)
    for pattern in (_IN_ADDRESS, _IN_CURL, _IN_HEADER):
        text = _replace(pattern, rf"\1{MASK}", text)
    return _replace(_NAMED, _masked_if_credential, text)


def _replace(pattern: re.Pattern[str], replacement: Any, text: str) -> str:
    if len(text) < LONG_TEXT:
        return pattern.sub(replacement, text)
    # `re` would hold the GIL until it is done, which stops every other thread for seconds.
    return regex.sub(pattern.pattern, replacement, text, flags=regex_flags(pattern.flags), concurrent=True)


def _masked_if_credential(found: re.Match[str]) -> str:
    whole = found["quoted"] or found["bare"]
    value = whole if found["quoted"] else _NEXT_SETTING.split(whole)[0]
    head, rest = found[0][: -len(whole)], whole[len(value) :]
    return head + MASK + mask(rest) if _is_credential(found, value) else head + mask(whole)


def _is_credential(found: re.Match[str], value: str) -> bool:
    """The surer the name and the form, the less the value has to look like one."""
    if len(value) < 6 or not value.isascii() or MASK in value or _REFERENCE.fullmatch(value):
        return False
    in_prose = " is" in found["link"]
    is_setting = found["link"] == "=" and (found["name"].isupper() or not value.isalpha())
    if found["password"]:
        is_word = re.fullmatch(r"[A-Za-z]{1,15}!?|[A-Za-z\d]+(?:-[a-z]+)+", value)
        return not is_word or (not in_prose and bool(found["quote"] or is_setting))
    if " " in value or len(value) < 8:
        return False
    if _HASH.fullmatch(value):  # a commit or a request, unless it is plainly being set
        return bool(found["key"] or is_setting)
    return (is_setting and found["name"].isupper()) or not _IDENTIFIER.fullmatch(value)


def credentials_in(text: str) -> list[str]:
    """What `mask` hides, in order."""
    first, *pieces = mask(text).split(MASK)
    found: list[str] = []
    at = len(first)
    for piece in pieces:
        end = len(text) - len(piece) if len(found) == len(pieces) - 1 else text.find(piece, at + 1)
        found.append(text[at:end])
        at = end + len(piece)
    return found
