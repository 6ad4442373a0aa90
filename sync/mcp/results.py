"""Cutting a command's result down to what a model needs. Most of it is there for the pages."""

from adeproj.core.address import server_url
from adeproj.core.text import shorten
from adeproj.core.wire import Json
from cto.delegation.review.findings import Finding

LONGEST_QUOTE = 2000
LONGEST_REASON = 600
MOST_FINDINGS = 10


def search(result: Json, project_id: str) -> Json:
    """A row may hold a very long message, and is then given by its snippet."""
    kept = ("kind", "author", "at", "conversation", "supersededBy", "withdrawn")
    rows = [
        {name: row[name] for name in kept if row[name]}
        | {"quote": row["text"] if len(row["text"]) <= LONGEST_QUOTE else row["snippet"]}
        for row in result["rows"]
    ]
    return {"rows": rows, "more": result["more"]}


def roster(result: Json, project_id: str) -> Json:
    return {"work": [_outline(chat, project_id) for chat in result["chats"]], "total": result["total"]}


def work(chat: Json, project_id: str) -> Json:
    progress = chat["delegation"]
    if progress is None:
        return _outline(chat, project_id)
    proof = progress["proof"] or {}
    review = progress["review"] or {}
    landing = progress["landing"] or {}
    details = {
        "attempt": f"{progress['attempt']} of {progress['maxAttempts']}",
        "checks": progress["checks"],
        "after": progress["after"],
        "verdict": proof.get("verdict"),
        "commit": proof.get("commit"),
        "reason": shorten(proof.get("reason", ""), LONGEST_REASON),
        "changedTests": len(proof.get("flaggedTests", ())),
        "review": review.get("status"),
        "findings": [Finding.parse(each).describe() for each in review.get("findings", [])[:MOST_FINDINGS]],
        "pullRequest": (chat["lane"]["pullRequest"] or {}).get("url"),
        "landing": landing.get("status"),
        "needsYesBecause": progress["needsYesBecause"],
        "problem": shorten(progress["problem"] or progress["setupProblem"] or "", LONGEST_REASON),
    }
    return _outline(chat, project_id) | {name: value for name, value in details.items() if value}


def _outline(chat: Json, project_id: str) -> Json:
    progress = chat["delegation"]
    phase = chat["lifecycle"]["phase"]
    outline = {
        "sessionId": chat["sessionId"],
        "title": chat["title"],
        "url": f"{server_url().rstrip('/')}/work?project={project_id}&chat={chat['sessionId']}",
    }
    outline |= {name: progress[name] for name in ("stage", "done", "askedBy")} if progress else {"phase": phase}
    return outline | ({"waitsForAPerson": True} if phase == "needs_you" else {})
