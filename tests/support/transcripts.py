"""Transcripts in the shapes that Claude Code and Codex write."""

import json

AT = "2025-03-04T12:00:00.000Z"


def write(file, records):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))
    return file


def claude(uuid, role, content, cwd="/shop", **more):
    message = {"role": role, "content": content}
    return {"type": role, "uuid": uuid, "sessionId": "s1", "timestamp": AT, "cwd": str(cwd), "message": message} | more


def codex(kind, at=AT, **payload):
    return {"timestamp": at, "type": kind, "payload": payload}


def codex_event(kind, text, at=AT):
    return codex("event_msg", at, type=kind, message=text)
