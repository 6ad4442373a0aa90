"""What must hold once the faults are over. Each function yields what does not."""

from collections import Counter

import psutil

from cto.memory.compaction.session_log import first_break


def of_person(person):
    cto, stored = person.cto, person.cto.envelopes()
    messages = {
        each["event"]["turnId"]: each["event"]["text"] for each in stored if each["event"]["type"] == "user_message"
    }
    ended = {each["event"]["turnId"] for each in stored if each["event"]["type"] == "done"}
    yield from person.faults
    yield from (f"lost: {text}" for key, text in person.acknowledged.items() if messages.get(key) != text)
    yield from (
        f"stored twice: {text}"
        for text, count in Counter(messages.values()).items()
        if count > 1 and text.startswith("Job")
    )
    yield from (f"stuck: {text}" for key, text in messages.items() if key not in ended)
    if [each["sequence"] for each in stored] != list(range(1, len(stored) + 1)):
        yield f"{person.name}'s transcript has a gap"
    if person.shown != stored:
        yield f"{person.name} was shown {len(person.shown)} events, which are not the {len(stored)} that are stored"
    if first_break(cto.call("cto.listSessionLogs", {"limit": 500})["sessions"][::-1]) is not None:
        yield f"{person.name}'s session log is broken"


def of_mail(mailbox, drafts):
    arrived = Counter(mail["Subject"] for mail in mailbox.mails)
    claimed = {draft["payload"]["subject"]: draft["status"] for draft in drafts}
    yield from (f"sent twice: {subject}" for subject, count in arrived.items() if count > 1)
    yield from (
        f"said to be sent, but never came: {name}"
        for name, status in claimed.items()
        if status == "sent" and name not in arrived
    )
    yield from (
        f"came, but is {claimed.get(name)}: {name}"
        for name in arrived
        if claimed.get(name) not in ("sent", "maybe_sent")
    )


def of_audit_log(product):
    if (checked := product.run("audit", "verify")).returncode:
        yield f"the audit log is broken: {checked.stdout}{checked.stderr}"


def orphans(product):
    for process in psutil.process_iter(("cmdline", "cwd", "status")):
        line = " ".join(process.info["cmdline"] or ())
        is_ours = str(product.folder) in f"{line} {process.info['cwd']}"
        if is_ours and process.info["status"] != psutil.STATUS_ZOMBIE:
            yield f"orphaned: {line[:200]}"
