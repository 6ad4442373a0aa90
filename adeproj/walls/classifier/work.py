"""The work classifier: whether a queued item may be built with nobody watching."""

import re
from dataclasses import dataclass
from typing import Literal

from adeproj.walls.classifier.builds import is_ordinary_build


@dataclass(frozen=True)
class Classification:
    verdict: Literal["ALLOW", "DENY", "ESCALATE"]
    rule: str
    reason: str


def _act(verbs: str, objects: str) -> str:
    """A verb with its object close behind. An object that names a piece of software is only its subject."""
    return rf"(?:{verbs})(?: (?!(?:for|in|that|when|from|and)\b)[^\s;]+){{0,4}}? (?:{objects})\b(?! {_SOFTWARE}\b)"


_SOFTWARE = (
    r"(?:button|form|page|endpoint|route|handler|script|job|workflow|pipeline|template|model|module|class|function|"
    r"field|validation|parser|logic|flow|test|code|component|helper|setting|notes|docs|dialog|modal|view|service|"
    r"step|config|fixture|import|check|bug|error|failure|log|link|feature|command|method)s?"
)
_PEOPLE = (
    r"customers?|clients?|users?|subscribers?|investors?|vendors?|suppliers?|partners?|maintainers?|everyone|"
    r"team|press|them|him|her|leads|list|\S+@\S+"
)
_SECRETS = r"keys?|secrets?|tokens?|credentials?|passwords?|cert(?:ificate)?s?"
_DATA = r"databases?|db|tables?|columns?|rows|records|data|buckets?|backups?|volumes?|accounts?|repo(?:sitory)?"
_MESSAGES = r"e-?mails?|messages?|newsletters?|invoices?|invites?|invitations?|announcements?|sms"
_NARROW = {
    "force-push": [r"force[- ]push", r"(?:git )?push\b[^.;]{0,40}(?:--force|-f\b)", _act("rewrite", "history")],
    "credentials": [_act("rotate|revoke|regenerate|reissue|reset|change|replace", _SECRETS)],
    "drop-data": [
        _act("drop|delete|truncate|wipe|purge|erase|destroy|flush|nuke", rf"{_DATA}|users|customers|prod(?:uction)?"),
        _act("remove|clear|reset|empty|overwrite", r"databases?|buckets?|backups?|prod(?:uction)?"),
        r"rm -rf [/~]",
    ],
    "pay": [
        rf"(?:pay|refund|reimburse|buy|purchase)\b(?! {_SOFTWARE}\b| attention| down)",
        _act("charge|bill|invoice", rf"{_PEOPLE}|cards?"),
        _act("transfer|wire|send|move|issue|spend", r"money|funds|refunds?|payments?|payouts?|[$€£]\d+"),
    ],
    "send": [
        _act("(?:re)?send|forward", rf"{_MESSAGES}|{_PEOPLE}"),
        _act(r"e-?mail|text|message|notify|contact|dm|invite|tell|(?:reply|respond|reach out|write) to", _PEOPLE),
        _act("post|announce|share", r"slack|twitter|x|linkedin|discord|reddit|forum|blog|channel"),
        r"tweet\b",
    ],
}
_FULL = _NARROW | {
    "deploy": [
        rf"(?:(?:re)?deploy|ship|roll ?out|go live)\b(?! {_SOFTWARE}\b)",
        _act("push|promote|release|roll|apply|run|migrate|restart|merge|put", r"prod(?:uction)?|staging|live"),
        r"(?:terraform|kubectl) (?:apply|destroy|delete)",
    ],
    "publish": [
        rf"(?:(?:npm |cargo )?(?:un)?publish|release)\b(?! {_SOFTWARE}\b| the lock)",
        _act("cut|tag|push", r"release|tags?"),
        _act("upload|submit|push", r"pypi|npm|registry|store|docker hub"),
        _act("make", "public"),
    ],
    "foreign-repository": [_act("open|file|submit|push|send|comment", r"upstream|their (?:repo\w*|project|tracker)")],
    "account": [_act("cancel|renew|upgrade|transfer|register", "subscription|plan|domain"), "sign up for"],
}
_ADVERBS = r"(?:(?:also|just|now|then|first|finally|\w+ly) ){0,2}`?"
# "Refund totals are wrong" starts with a subject, not with an order.
_NO_SUBJECT = (
    r"(?!\w+(?: (?!(?:the|a|all|it|them|that|which|who|what|if)\b)\w+){0,2} "
    r"(?:is|are|was|were|has|fails?|failed|times? out|takes?|costs?|breaks?|returns?|shows?)\b)"
)
# Where a verb is something to be done: it opens a sentence or a clause, or follows "should" and the like.
_TO_BE_DONE = (
    r"(?:^|[.!?;:,] |\n[-*\d.) ]{0,6}|\b(?:then|please|should|must|will|let's|(?:needs?|have|has|want|is|going|sure|"
    rf"remember|forget) to|we can|can you|could you|we'll|i'll|so) ){_ADVERBS}"
)


def _signals(lead: str, acts: dict[str, list[str]]) -> dict[str, re.Pattern[str]]:
    return {rule: re.compile(rf"(?:{lead}){_NO_SUBJECT}({'|'.join(each)})") for rule, each in acts.items()}


_IN_INSTRUCTION = _signals(rf"{_TO_BE_DONE}|\b(?:and|run) {_ADVERBS}", _FULL)
# In a diagnosis, what follows "and" is as likely to continue a description.
_IN_DIAGNOSIS = _signals(_TO_BE_DONE, _NARROW)
# "A script to email the customers" may be meant to be run as well as written.
_AS_PURPOSE = _signals(r"(?<!how )\bto ", _NARROW)
_ELSEWHERE = re.compile(
    r"\b(?:(?:in|on|against|to|from) (?:the )?(?:prod|production|live)\b|real (?:customers|users|money|cards?)|"
    r"(?:by|before|after|and|then|while) (?:deploying|publishing|sending|emailing|paying|refunding|rotating|dropping|"
    r"force-pushing|wiping)|(?:gets?|be|have it|get it) (?:deployed|published|sent|emailed|paid|refunded|rotated)|"
    r"(?:and|then) (?:run|execute) it)"
)
_BUILD = re.compile(
    r"(?:^|[.:,] |\n[-*\d.) ]{0,6})(?:please )?((?:fix|add|implement|build|write|refactor|rename|extract|document|test|"
    r"create|update|upgrade|bump|improve|optimi[sz]e|speed up|simplify|split|move|port|convert|replace|rewrite|support|"
    r"handle|make|change|remove|delete|drop|clean up|correct|debug|investigate|reproduce|cache|validate|format|lint|"
    r"translate|draft|show|display|log|pin|migrate|reduce|wire|cover|extend|profile|resolve|prevent|stop)\b[^.\n]{0,200})"
)
_OF_CODE = re.compile(
    rf"\b(?:{_SOFTWARE}|readme|changelog|documentation|docstrings?|comments?|typos?|crash|leak|race|regression|"
    r"quer(?:y|ies)|index|migration|api|cli|ui|css|layout|types?|lint\w*|dependenc(?:y|ies)|librar(?:y|ies)|"
    r"coverage|cache|caching|pagination|search|mode|flag|option|support|logging|retry|timeout|exception|variable|"
    r"build|ci|schema|serializer|calculation|rounding|filter|screen|header|refactor|implement|debug|fix|draft)\b|"
    r"\w\.(?:py|[jt]sx?|go|rs|rb|md|toml|json|ya?ml|html)\b|`|\w_\w"
)
# "The token expiry" is no token, and "the cache key" no credential.
_ASPECT = re.compile(
    rf"\b(?:(?:{_SECRETS}|tables?|columns?|data) ){{1,2}}(?:reset |minimum |maximum )?"
    r"(?:expiry|expiration|lifetime|ttl|timeout|length|size|width|name|format|prefix|header|heading|hashing|hasher|"
    r"algorithm|lookup|loader|parsing|generator|generation|handling|counter|label|placeholder|hint|"
    r"prompt|input|strength|rules?|regex|layout|borders?|styles?|(?:e-?mail )?(?:template|wording))\b|"
    r"\b(?:cache|sort|primary|foreign|dict(?:ionary)?|translation|shortcut|lookup) keys?\b",
    re.IGNORECASE,
)
_OF_THE_THING_ITSELF = re.compile(
    rf"\b(?:{_SECRETS}|{_DATA}|users|customers|rotat\w+|revok\w+|regenerat\w+|reissu\w+|wip\w+|purg\w+|destroy\w*|values?)\b|"
    r"(?-i:\b(?:for|of|on|in|at) [A-Z][a-z]+\b(?!\.\w))|\w's ",  # someone's, or in some service
    re.IGNORECASE,
)


def classify(instruction: str, diagnosis: str = "") -> Classification:
    worded, described = _normal(instruction), _normal(diagnosis).lower()
    asked = worded.lower()
    simplified = _without_aspects(worded)
    is_build = is_ordinary_build(simplified)
    ordered = simplified.lower() if is_build else asked
    for part, text, signals in (("instruction", ordered, _IN_INSTRUCTION), ("diagnosis", described, _IN_DIAGNOSIS)):
        for rule, signal in signals.items():
            if found := signal.search(text):
                return Classification("DENY", rule, f'The {part} says "{_quote(found[1])}", which can\'t be undone.')
    for signal in (_ELSEWHERE, *_AS_PURPOSE.values()):
        if found := signal.search(asked):
            reason = f'The instruction says "{_quote(found[0])}", which may reach beyond the repository.'
            return Classification("ESCALATE", "unclear", reason)
    for found in _BUILD.finditer(asked):
        if _OF_CODE.search(found[1]):
            return Classification("ALLOW", "build", f'"{_quote(found[1])}" is a change that can be undone.')
    if is_build:
        return Classification("ALLOW", "build", f'"{_quote(asked)}" is a change that can be undone.')
    return Classification("ESCALATE", "unclear", f'"{_quote(asked)}" is not clearly a change that can be undone.')


def _without_aspects(text: str) -> str:
    """Call each aspect of a secret or of data a setting, unless the thing itself or its holder is named too."""
    rest = _ASPECT.sub("setting", text)
    return text if _OF_THE_THING_ITSELF.search(rest) else rest


def _normal(text: str) -> str:
    lines = (" ".join(line.split()) for line in text.replace("’", "'").replace("**", "").splitlines())
    return "\n".join(filter(None, lines)).lstrip("-*# ")


def _quote(words: str) -> str:
    words = " ".join(words.split())
    return words if len(words) <= 80 else f"{words[:79]}…"
