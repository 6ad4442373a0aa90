"""Every query and mutation. What is paged is named `page`."""

_MORE = "pageInfo { hasNextPage endCursor }"
_PAGING, _PAGED = "$first: Int!, $after: String", "first: $first, after: $after"
_FINDING = "filter: $filter, includeArchived: $includeArchived"
_ISSUE = """
    id identifier title description url priority priorityLabel createdAt updatedAt
    state { id name type } team { id key } project { id name slugId } assignee { id name }
    labels(first: 50) { nodes { id name color } }
"""


def _list(name: str, field: str, selection: str, *, declared: str = "", given: str = "") -> str:
    return f"""query {name}({_PAGING} {declared}) {{
        page: {field}({_PAGED} {given}) {{ nodes {{ {selection} }} {_MORE} }}
    }}"""


def _mutation(name: str, declared: str, call: str) -> str:
    return f"mutation {name}({declared}) {{ outcome: {call} {{ success }} }}"


IDENTITY = "query Identity { viewer { id name displayName } organization { id name urlKey } }"
ISSUE = f"query Issue($id: String!) {{ issue(id: $id) {{ {_ISSUE} }} }}"
COMMENT = "query Comment($id: String!) { comment(id: $id) { id } }"
ISSUES = _list(
    "Issues",
    "issues",
    _ISSUE,
    declared="$filter: IssueFilter, $includeArchived: Boolean",
    given=f"{_FINDING}, orderBy: updatedAt",
)
SEARCH = _list(
    "Search",
    "searchIssues",
    _ISSUE,
    declared="$term: String!, $filter: IssueFilter, $includeArchived: Boolean",
    given=f"term: $term, {_FINDING}",
)
SUB_ISSUES = _list(
    "SubIssues",
    "issues",
    f"{_ISSUE} inverseRelations(first: 50) {{ nodes {{ type issue {{ identifier state {{ type }} }} }} }}",
    declared="$parentId: ID!",
    given="filter: { parent: { id: { eq: $parentId } } }",
)
COMMENTS = _list(
    "Comments",
    "comments",
    "id body createdAt user { name displayName } botActor { name } externalUser { name }",
    declared="$issueId: ID!",
    given="filter: { issue: { id: { eq: $issueId } } }",
)
PROJECTS = _list("Projects", "projects", "id name slugId url")
TEAMS = _list("Teams", "teams", "id key name")
USERS = _list("Users", "users", "id name displayName")
STATES = _list("States", "workflowStates", "id name type position team { key }")
LABELS = _list("Labels", "issueLabels", "id name color isGroup retiredAt team { key }")

UPDATE_ISSUE = _mutation(
    "UpdateIssue", "$id: String!, $input: IssueUpdateInput!", "issueUpdate(id: $id, input: $input)"
)
ADD_LABEL = _mutation("AddLabel", "$id: String!, $labelId: String!", "issueAddLabel(id: $id, labelId: $labelId)")
REMOVE_LABEL = _mutation(
    "RemoveLabel", "$id: String!, $labelId: String!", "issueRemoveLabel(id: $id, labelId: $labelId)"
)
CREATE_COMMENT = _mutation("CreateComment", "$input: CommentCreateInput!", "commentCreate(input: $input)")
ATTACH = _mutation("Attach", "$input: AttachmentCreateInput!", "attachmentCreate(input: $input)")
