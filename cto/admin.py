from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from unfold.admin import TabularInline
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextareaWidget, UnfoldAdminTextInputWidget

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.projects.access import projects_of
from adeproj.projects.admin_base import ProjectAdmin, user_of
from cto.identity.personalities import PRESETS
from cto.identity.services import identity_of, update_identity
from cto.memory import facts, journal
from cto.models import Fact, JournalEntry, Revision, Seat, SessionLogEntry
from cto.seats import Source


class IdentityForm(forms.ModelForm[Seat]):
    name = forms.CharField(widget=UnfoldAdminTextInputWidget)
    personality = forms.ChoiceField(
        choices=[(key, preset.label) for key, preset in PRESETS.items()], widget=UnfoldAdminSelectWidget
    )
    custom_personality = forms.CharField(required=False, widget=UnfoldAdminTextareaWidget({"rows": 4}))
    constraints = forms.CharField(
        required=False, help_text="One per line.", widget=UnfoldAdminTextareaWidget({"rows": 4})
    )
    provider = forms.CharField(help_text="The runtime, such as claude or api.", widget=UnfoldAdminTextInputWidget)
    model = forms.CharField(help_text="As vendor/name.", widget=UnfoldAdminTextInputWidget)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        identity = identity_of(self.instance)
        self.initial.update(dict(identity) | dict(identity.model_preferences))
        self.initial["constraints"] = "\n".join(identity.constraints)


@admin.register(Seat)
class IdentityAdmin(ProjectAdmin):
    may_change = Role.MEMBER
    form = IdentityForm
    list_display = ("cto_name", "project", "style", "runs_on")

    def write(self, user: User, row: Seat, values: dict[str, Any]) -> Seat:
        patch = {
            "name": values["name"],
            "personality": values["personality"],
            "customPersonality": "\n".join(values["custom_personality"].splitlines()),
            "constraints": list(filter(None, map(str.strip, values["constraints"].splitlines()))),
            "modelPreferences": {"provider": values["provider"], "model": values["model"]},
        }
        if values["constraints"] == "\n".join(identity_of(row).constraints):
            del patch["constraints"]  # or one that spans lines would be split
        update_identity(row.pk, patch, user)
        return Seat.objects.get(pk=row.pk)

    def get_fields(self, request: HttpRequest, obj: Seat | None = None) -> tuple[str, ...]:
        return tuple(IdentityForm.declared_fields) if self.has_change_permission(request, obj) else self.list_display

    @admin.display(description="Name")
    def cto_name(self, seat: Seat) -> str:
        return identity_of(seat).name

    @admin.display(description="Personality")
    def style(self, seat: Seat) -> str:
        return PRESETS[identity_of(seat).personality].label

    @admin.display(description="Model")
    def runs_on(self, seat: Seat) -> str:
        return identity_of(seat).model_preferences.model


class RevisionInline(TabularInline):  # type: ignore[misc]
    model = Revision
    fields = readonly_fields = ("created_at", "via", "author", "before", "after")
    can_delete = False
    extra = 0

    def has_view_permission(self, request: HttpRequest, obj: Fact | None = None) -> bool:
        return True  # to whoever sees the fact

    def has_add_permission(self, request: HttpRequest, obj: Fact | None = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Fact | None = None) -> bool:
        return False


@admin.register(Fact)
class FactAdmin(ProjectAdmin):
    """Deleting a fact archives it."""

    project_path = "seat__project"
    may_add = may_change = may_delete = Role.MEMBER
    list_display = ("text", "seat", "via", "author", "created_at", "in_memory")
    list_filter = ("via",)
    search_fields = ("text",)
    ordering = ("-id",)
    inlines = (RevisionInline,)

    def write(self, user: User, row: Fact | None, values: dict[str, Any]) -> Fact:
        if row is None:
            return facts.save_fact(values["seat"].pk, values["text"], Source.person(user))[0]
        return facts.correct_fact(row, values["text"], Source.person(user))

    def delete_model(self, request: HttpRequest, obj: Fact) -> None:
        facts.archive_facts(obj.seat_id, [obj.pk], Source.person(user_of(request)))

    def get_fields(self, request: HttpRequest, obj: Fact | None = None) -> tuple[str, ...]:
        return ("text", *self.get_readonly_fields(request, obj)) if obj else ("seat", "text")

    def get_readonly_fields(self, request: HttpRequest, obj: Fact | None = None) -> tuple[str, ...]:
        return ("seat", "in_memory", "via", "author", "created_at", "from_message") if obj else ()

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        options["queryset"] = Seat.objects.filter(project__in=projects_of(user_of(request), Role.MEMBER))
        return super().formfield_for_foreignkey(db_field, request, **options)

    @admin.display(boolean=True)
    def in_memory(self, fact: Fact) -> bool:
        return not fact.archived_because

    def from_message(self, fact: Fact) -> str:
        return fact.turn.text if fact.turn else "-"


@admin.register(JournalEntry)
class JournalAdmin(ProjectAdmin):
    """Deleting a line archives it."""

    project_path = "seat__project"
    may_delete = Role.MEMBER
    list_display = fields = ("day", "line", "seat", "author")
    search_fields = ("line",)
    date_hierarchy = "day"
    ordering = ("-day", "-id")

    def delete_model(self, request: HttpRequest, obj: JournalEntry) -> None:
        journal.apply_edit(obj.seat_id, obj.day, [obj.line], [], Source.person(user_of(request)))


@admin.register(SessionLogEntry)
class SessionLogAdmin(ProjectAdmin):
    project_path = "seat__project"
    list_display = ("__str__", "seat", "summary")
    fields = ("seat", "entry")
    ordering = ("-id",)

    def summary(self, row: SessionLogEntry) -> str:
        return str(row.entry["summary"])
