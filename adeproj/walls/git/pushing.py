"""Asking for a push. A lane's own branch is first compared with the remote's, so that a rebase needs no yes."""

import json
from pathlib import Path

from adeproj.core.errors import Conflict
from adeproj.core.masking.values import SecretMask
from adeproj.projects.access import Member
from adeproj.projects.git import commit_of, is_ancestor
from adeproj.walls.acts.push import MOST_NAMED, Push, describe_commits
from adeproj.walls.asking import Answer, ask
from adeproj.walls.git import remotes, transport
from adeproj.walls.git.branch_comparison import compare
from adeproj.walls.models import Draft, Policy
from adeproj.walls.policy import policy_of
from adeproj.walls.shell.reading import Push as Wanted

_MAY_HAVE_LEFT = (Draft.Status.SENDING, Draft.Status.SENT, Draft.Status.MAYBE_SENT)


def ask_to_push(member: Member, wanted: Wanted, folder: Path, mask: SecretMask) -> Answer:
    """Push at once if that needs no yes, and otherwise hold a draft. It waits on the network."""
    policy = policy_of(member.project.pk)
    push = Push.of(wanted, folder, mask)
    push.check(policy)
    if push.is_to_own_branch(policy):
        push = _with_lease(push, policy, folder, mask)
    answer = ask(member, push)
    if answer.status == Draft.Status.HELD and push.others and push.drops:
        answer.note = f"{_lacking(push)} A yes drops them. {answer.note}"
    return answer


def _with_lease(push: Push, policy: Policy, folder: Path, mask: SecretMask) -> Push:
    """Return the push, forced if the lane's history was rewritten, and with what it would drop of others' work."""
    earlier = _earlier_pushes(push, policy)
    pushed = [each.commit for each in earlier]
    ref = f"refs/heads/{push.branch}"
    base = f"refs/heads/{policy.project.lanes.get(path=str(folder)).base_branch}"
    with transport.link_to(push.to, policy) as link:
        tips = link.remote_tips(ref, base)
        if not (tip := tips.get(ref)) or (tip in pushed and is_ancestor(folder, tip, push.commit)):
            return push
        tips = transport.fetch_refs(link, push.to, policy, list(tips))
        tip = tips[ref]
        known = {patch for each in earlier for patch in each.others}
        found = compare(link, tip=tip, commit=push.commit, base=tips.get(base), pushed=pushed, others=known)
    push = push.model_copy(update={"others": found.others})
    if found.dropped:  # so that a worker can take them in
        transport.fetch_contents(push.to, policy, *found.dropped[:MOST_NAMED])
    # A commit that the lane's branch has left behind must not take the place of a later one.
    if is_ancestor(folder, tip, push.commit) or commit_of(folder, ref) != push.commit:
        return push
    leased = push.model_copy(
        update={
            "force": True,
            "overwrites": tip,
            "replaces_own": not found.dropped,
            "drops": describe_commits(folder, mask, found.dropped),
            "drop_count": len(found.dropped),
        }
    )
    was_rewritten = bool(pushed) and not is_ancestor(folder, pushed[-1], push.commit)
    if found.dropped and not (was_rewritten or push.force):
        raise Conflict(f"Nothing was pushed. {_lacking(leased)}")
    return leased


def _earlier_pushes(push: Push, policy: Policy) -> list[Push]:
    """Return what the server has pushed from the lane to this branch, the oldest first. No agent can write this."""
    drafts = Draft.objects.filter(project=policy.pk, kind=Push.kind, status__in=_MAY_HAVE_LEFT)
    payloads = drafts.filter(payload__branch=push.branch).order_by("changed_at").values_list("payload", flat=True)
    root = Path(policy.project.root)
    return [each for each in map(Push.parse, payloads) if not each.lands and remotes.is_own(each.to, [push.to], root)]


def _lacking(push: Push) -> str:
    """Say which of someone else's commits the lane lacks, and how to keep them."""
    named = [f"{each.commit[:10]} {_quoted(each.title)} by {_quoted(each.author)}" for each in push.drops]
    if push.drop_count > len(named):
        named.append(f"{push.drop_count - len(named)} more")
    return (
        f"The remote's {push.branch} has commits that someone else pushed and the lane lacks: {', '.join(named)}. "
        "The server has fetched them. To keep them, have the lane's worker merge or cherry-pick them, and push again."
    )


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
