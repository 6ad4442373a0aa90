from typing import Any, ClassVar

from django import forms
from django.contrib.auth import forms as django_forms

from adeproj.accounts.models import User


class SignInForm(django_forms.AuthenticationForm):
    error_messages: ClassVar = {  # type: ignore[misc]
        **django_forms.AuthenticationForm.error_messages,
        "invalid_login": "The name or the password is wrong.",
    }


class NewAccountForm(django_forms.UserCreationForm[User]):
    class Meta(django_forms.UserCreationForm.Meta):
        model = User
        help_texts: ClassVar = {"username": "Your team sees it. Letters, digits and @ . + - _"}


class PairingForm(forms.Form):
    code = forms.CharField(
        label="Pairing code",
        max_length=20,
        widget=forms.TextInput({"inputmode": "numeric", "autocomplete": "one-time-code", "autofocus": True}),
    )


def plain(form: forms.BaseForm) -> Any:
    """Django's own hints for a password are a list of rules. A refusal names the one that was broken."""
    form.label_suffix = ""
    for name, field in form.fields.items():
        if name.endswith(("password1", "password2")):
            field.help_text = "At least 8 characters." if name.endswith("1") else ""
    return form
