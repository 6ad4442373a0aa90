"""GitHub's merge queue, which only its GraphQL API describes in full."""

from dataclasses import dataclass

from adeproj.projects.github.client import GitHub, Refused

_STATUS = """
query QueueStatus($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      id
      state
      isMergeQueueEnabled
      isInMergeQueue
      mergeQueue { configuration { mergeMethod } }
      timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) {
        nodes { ... on RemovedFromMergeQueueEvent { reason } }
      }
    }
  }
}"""
_ENQUEUE = """
mutation Enqueue($id: ID!, $commit: GitObjectID!) {
  enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $commit}) { mergeQueueEntry { id } }
}"""


@dataclass(frozen=True)
class QueueStatus:
    node_id: str
    is_open: bool = True
    is_required: bool = True
    """The pull request's base branch has a merge queue."""
    is_queued: bool = False
    method: str = ""
    """How the queue merges. It is empty if GitHub does not say."""
    removal_reason: str = ""
    """Why the pull request last left the queue."""


def status_of(github: GitHub, number: int) -> QueueStatus:
    owner, _, name = github.repository.partition("/")
    data = github.query(_STATUS, {"owner": owner, "name": name, "number": number})
    if not (pull := (data.get("repository") or {}).get("pullRequest")):
        raise Refused(f"GitHub did not describe pull request #{number}.", is_lasting=True)
    configuration = (pull.get("mergeQueue") or {}).get("configuration") or {}
    removals = (pull.get("timelineItems") or {}).get("nodes") or [None]
    return QueueStatus(
        node_id=pull["id"],
        is_open=pull["state"] == "OPEN",
        is_required=pull["isMergeQueueEnabled"],
        is_queued=pull["isInMergeQueue"],
        method=(configuration.get("mergeMethod") or "").lower(),
        removal_reason=(removals[-1] or {}).get("reason") or "",
    )


def enqueue(github: GitHub, node_id: str, commit: str) -> None:
    """Add a pull request to the queue, if it is still at this commit."""
    github.mutate(_ENQUEUE, {"id": node_id, "commit": commit})
