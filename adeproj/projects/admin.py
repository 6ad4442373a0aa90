from typing import Any

from django.contrib import admin
from django.contrib.auth.models import Group
from django.http import HttpRequest
from django.utils.html import format_html

from adeproj.accounts import users
from adeproj.accounts.models import User
from adeproj.accounts.program import ade_command
from adeproj.accounts.roles import Role
from adeproj.projects.access import projects_of
from adeproj.projects.admin_base import ProjectAdmin, ServiceAdmin, user_of
from adeproj.projects.models import Membership
from adeproj.projects.team import roles
from adeproj.projects.topics import announce_project

admin.site.unregister(Group)  # rights come from roles


@admin.register(User)
class UserAdmin(ServiceAdmin):
    """For the server's admins. A user is deactivated, never deleted, so that what they wrote keeps its author."""

    list_display = ("username", "administers", "is_active", "last_login")
    search_fields = ("username",)
    fields = ("username", "is_superuser", "is_active", "signing_in")
    readonly_fields = ("signing_in",)

    def write(self, user: User, row: User | None, values: dict[str, Any]) -> User:
        row = row or users.add_user(values["username"])
        users.rename(row, values["username"])
        users.update_user(row, admin=values["is_superuser"], active=values["is_active"])
        for project_id in row.memberships.values_list("project", flat=True):
            announce_project(project_id)  # its open pages list the team
        return row

    @admin.display(description="Admin", boolean=True, ordering="is_superuser")
    def administers(self, user: User) -> bool:
        return user.is_admin

    def signing_in(self, user: User) -> str:
        return format_html(
            "Users set their own passwords. For a one-time link, run <code>{} user link {}</code> on the server. "
            "To see a project, a user also needs a membership.",
            ade_command(),
            user.username or "NAME",
        )

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        if db_field.name == "is_superuser":
            options |= {"label": "Admin", "help_text": "May add projects and users, and save keys."}
        if db_field.name == "is_active":
            options["help_text"] = "Turn this off to end their access. What they wrote stays."
        return super().formfield_for_dbfield(db_field, request, **options)

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return False


@admin.register(Membership)
class MembershipAdmin(ProjectAdmin):
    may_add = may_change = may_delete = Role.OWNER
    list_display = ("user", "project", "role")
    fields = ("project", "user", "role")

    def write(self, user: User, row: Membership | None, values: dict[str, Any]) -> Membership:
        project, member = (row.project, row.user) if row else (values["project"], values["user"])
        if row:
            roles.change_role(project, member.username, Role(values["role"]), by=user)
        else:
            roles.set_role(project, member, Role(values["role"]))
        return project.memberships.get(user=member)

    def delete_model(self, request: HttpRequest, obj: Membership) -> None:
        roles.change_role(obj.project, obj.user.username, None, by=user_of(request))

    def get_readonly_fields(self, request: HttpRequest, obj: Membership | None = None) -> tuple[str, ...]:
        return ("project", "user") if obj else ()

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        if db_field.name == "project":
            options["queryset"] = projects_of(user_of(request), Role.OWNER)
        return super().formfield_for_foreignkey(db_field, request, **options)
