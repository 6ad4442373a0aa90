"""What the admin's pages share: they show what a user's roles allow, and write only through services."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from pydantic.alias_generators import to_snake
from unfold.admin import ModelAdmin

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.core.errors import InvalidArgument, Refusal
from adeproj.projects.access import projects_of

OVERTAKEN = "Someone else has changed this meanwhile, to “{}”. Save again to replace that with yours."


def _with_newlines(value: Any) -> Any:
    """A browser sends each line break as two characters."""
    return value.replace("\r\n", "\n").strip() if isinstance(value, str) else value


def _show_refusal(form: forms.BaseForm, refusal: Refusal) -> None:
    """Put each problem at its field, or above the form if it names none."""
    problems = refusal.problems if isinstance(refusal, InvalidArgument) else ()
    for path, problem in problems:
        if name := next((step for step in map(to_snake, path.split(".")) if step in form.fields), None):
            form.add_error(name, problem)
        else:
            form.add_error(None, f"{path}: {problem}" if path else problem)
    if not problems:
        form.add_error(None, str(refusal))


def user_of(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user


class ServiceAdmin(ModelAdmin):  # type: ignore[misc]
    actions = None  # Django's bulk delete would go past the services

    def write(self, user: User, row: Any, values: dict[str, Any]) -> Any:
        """Call the service for a submitted form, and return the saved row. `row` is None when adding."""
        raise NotImplementedError

    def get_form(self, request: HttpRequest, obj: Any = None, **options: Any) -> Any:
        def write(values: dict[str, Any]) -> Any:
            return self.write(user_of(request), obj and type(obj).objects.get(pk=obj.pk), values)

        class ServiceForm(super().get_form(request, obj, **options)):  # type: ignore[misc]
            data: Any

            def __init__(self, *args: Any, **kwargs: Any) -> None:
                super().__init__(*args, **kwargs)
                for field in self.fields.values():
                    field.show_hidden_initial = obj is not None

            def clean(self) -> Any:
                """A field left as the page showed it takes today's value, so that another's change to it stays."""
                untouched = (field for field in self if field.name not in self.changed_data)
                current = {field.name: field.initial for field in untouched if field.html_initial_name in self.data}
                self._refuse_overwriting()
                return super().clean() | current

            def _refuse_overwriting(self) -> None:
                """Show another's change to an edited field. The page then has that as its base, so a repeat saves."""
                self.data = self.data.copy()
                for field in (self[name] for name in self.changed_data):
                    current = _with_newlines(field.initial)
                    shown = self.data.get(field.html_initial_name)
                    changed_since = shown is not None and field.field.has_changed(current, _with_newlines(shown))
                    if changed_since and field.field.has_changed(current, _with_newlines(field.data)):
                        self.add_error(field.name, OVERTAKEN.format(field.initial))
                        self.data[field.html_initial_name] = field.field.prepare_value(field.initial)

            def _post_clean(self) -> None:
                """A trial run, so that a refusal shows on the form and nothing that was typed is lost."""
                if self.errors:
                    return
                try:
                    with transaction.atomic():
                        write(self.cleaned_data)
                        transaction.set_rollback(True)
                except Refusal as refusal:
                    _show_refusal(self, refusal)

            def save(self, commit: bool = True) -> Any:
                return write(self.cleaned_data)

        return ServiceForm

    def save_model(self, *args: Any) -> None:
        """The form has saved."""

    def save_related(self, *args: Any) -> None:
        """Inlines are read-only."""

    def construct_change_message(self, request: HttpRequest, form: Any, formsets: Any, add: bool = False) -> Any:
        return super().construct_change_message(request, form, None, add)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """What a removal takes with it is the service's business, not that of Django's cascade."""
        return [str(row) for row in objs], {}, set(), []

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            response: HttpResponse = super().delete_view(request, *args, **kwargs)
        except Refusal as refusal:
            messages.error(request, str(refusal))
            return HttpResponseRedirect(request.path)
        return response


class ProjectAdmin(ServiceAdmin):
    """Rows that belong to a project. They are read-only unless a least role is named."""

    project_path = "project"
    may_add: Role | None = None
    may_change: Role | None = None
    may_delete: Role | None = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return self._within(request, Role.VIEWER)

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        # The plain filter would list the names of other people's projects.
        return [(self.project_path, admin.RelatedOnlyFieldListFilter), *self.list_filter]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_active

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self._allows(request, self.may_add, None)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self._allows(request, self.may_change, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self._allows(request, self.may_delete, obj)

    def _allows(self, request: HttpRequest, role: Role | None, row: Any) -> bool:
        if role is None:
            return False
        allowed = projects_of(user_of(request), role) if row is None else self._within(request, role).filter(pk=row.pk)
        return allowed.exists()

    def _within(self, request: HttpRequest, role: Role) -> QuerySet[Any]:
        rows: QuerySet[Any] = super().get_queryset(request)
        return rows.filter(**{f"{self.project_path}__in": projects_of(user_of(request), role)})
