"""The part of Linear's schema that the product uses. With LINEAR_SCHEMA naming a file, that takes its place."""

import functools
import os
from pathlib import Path

from graphql import build_schema

PUBLISHED = os.environ.get("LINEAR_SCHEMA")
_PAGING = "first: Int, after: String"
_FINDING = f"{_PAGING}, filter: IssueFilter, includeArchived: Boolean"
_ISSUE = """
    id: ID!  identifier: String!  title: String!  description: String  url: String!
    priority: Float!  priorityLabel: String!  createdAt: DateTime!  updatedAt: DateTime!
    state: WorkflowState!  team: Team!  project: Project  assignee: User  labels(first: Int): IssueLabelConnection!
"""
_LISTS = {
    f"{kind}Connection": kind for kind in ("Issue", "Comment", "Project", "Team", "User", "WorkflowState", "IssueLabel")
}
_LISTS["IssueRelationConnection"] = "IssueRelation"
_LISTS["IssueSearchPayload"] = "IssueSearchResult"
_OUTLINE = (
    f"""
scalar DateTime
enum PaginationOrderBy {{ updatedAt }}
type Query {{
    viewer: User!  organization: Organization!  issue(id: String!): Issue!  comment(id: String): Comment!
    issues({_FINDING}, orderBy: PaginationOrderBy): IssueConnection!
    searchIssues({_FINDING}, term: String!): IssueSearchPayload!
    comments({_PAGING}, filter: CommentFilter): CommentConnection!
    projects({_PAGING}): ProjectConnection!  teams({_PAGING}): TeamConnection!  users({_PAGING}): UserConnection!
    workflowStates({_PAGING}): WorkflowStateConnection!  issueLabels({_PAGING}): IssueLabelConnection!
}}
type Issue {{ {_ISSUE} inverseRelations(first: Int): IssueRelationConnection! }}
type IssueSearchResult {{ {_ISSUE} }}
"""
    + """
type Mutation {
    issueUpdate(id: String!, input: IssueUpdateInput!): IssuePayload!
    issueAddLabel(id: String!, labelId: String!): IssuePayload!
    issueRemoveLabel(id: String!, labelId: String!): IssuePayload!
    commentCreate(input: CommentCreateInput!): CommentPayload!
    attachmentCreate(input: AttachmentCreateInput!): AttachmentPayload!
}
type Organization { id: ID!  name: String!  urlKey: String! }
type User { id: ID!  name: String!  displayName: String! }
type Team { id: ID!  key: String!  name: String! }
type Project { id: ID!  name: String!  slugId: String!  url: String! }
type WorkflowState { id: ID!  name: String!  type: String!  position: Float!  team: Team! }
type IssueLabel { id: ID!  name: String!  color: String!  isGroup: Boolean!  retiredAt: DateTime  team: Team }
type Comment { id: ID!  body: String!  createdAt: DateTime!  user: User
    botActor: ActorBot  externalUser: ExternalUser }
type IssueRelation { type: String!  issue: Issue! }
type ActorBot { name: String }
type ExternalUser { name: String! }
type PageInfo { hasNextPage: Boolean!  endCursor: String }
type IssuePayload { success: Boolean! }
type CommentPayload { success: Boolean! }
type AttachmentPayload { success: Boolean! }
input IssueUpdateInput { stateId: String  assigneeId: String }
input CommentCreateInput { id: String  issueId: String  body: String }
input AttachmentCreateInput { issueId: String!  url: String!  title: String!  subtitle: String }
input IssueFilter {
    project: NullableProjectFilter  team: TeamFilter  state: WorkflowStateFilter  assignee: NullableUserFilter
    priority: NullableNumberComparator  number: NumberComparator  parent: NullableIssueFilter
}
input NullableProjectFilter { id: IDComparator  slugId: StringComparator }
input TeamFilter { key: StringComparator }
input WorkflowStateFilter { type: StringComparator }
input NullableUserFilter { id: IDComparator  isMe: BooleanComparator  null: Boolean }
input CommentFilter { issue: NullableIssueFilter }
input NullableIssueFilter { id: IssueIDComparator }
input IDComparator { eq: ID }
input IssueIDComparator { eq: ID }
input BooleanComparator { eq: Boolean }
input StringComparator { eq: String  in: [String!] }
input NumberComparator { in: [Float!] }
input NullableNumberComparator { eq: Float }
"""
)


@functools.cache
def outline():
    lists = (f"type {name} {{ nodes: [{kind}!]!  pageInfo: PageInfo! }}" for name, kind in _LISTS.items())
    return build_schema("\n".join([_OUTLINE, *lists]))


@functools.cache
def schema():
    return build_schema(Path(PUBLISHED).read_text(encoding="utf-8")) if PUBLISHED else outline()
