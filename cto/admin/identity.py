from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextareaWidget, UnfoldAdminTextInputWidget

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.projects.admin_base import ProjectAdmin
from cto.identity.personalities import PRESETS
from cto.identity.services import identity_of, update_identity
from cto.models import Seat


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
