import logging

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.db import IntegrityError, transaction
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from adeproj.accounts import pairing
from adeproj.accounts.models import User
from adeproj.accounts.program import ade_command
from adeproj.accounts.tokens import find_sign_in_link, redeem_sign_in_code
from adeproj.core.errors import Conflict, Refusal
from adeproj.projects.team import invitations
from sync.entry import passwords, sessions
from sync.entry.forms import ChangePasswordForm, NewAccountForm, NewPasswordForm, PairingForm, SignInForm

logger = logging.getLogger(__name__)

form_page = require_http_methods(["GET", "HEAD", "POST"])


@form_page
@never_cache
def sign_in(request: HttpRequest) -> HttpResponse:
    form = SignInForm(request, request.POST or None)
    if form.is_valid():
        sessions.begin(request, user := form.get_user())
        passwords.forgive_guesses(user)
    if request.user.is_authenticated and not form.errors:
        return _onward(request)
    return _sign_in_page(request, form)


@form_page
@never_cache
def sign_in_by_link(request: HttpRequest, code: str) -> HttpResponse:
    """Only a press signs in, since chat apps and mail scanners fetch the links that they see."""
    if request.method != "POST":
        if link := find_sign_in_link(code):
            return render(request, "entry/link.html", {"name": link.user.username})
    elif user := redeem_sign_in_code(code):
        sessions.begin(request, user, by_link=True)
        passwords.forgive_guesses(user)
        if user.has_usable_password() and "next" not in request.GET:  # they have most likely forgotten it
            return redirect("password")
    if request.user.is_authenticated:
        return _onward(request)
    return _sign_in_page(request, SignInForm(), "This link has expired, or has already been used.", 403)


def locked_out(request: HttpRequest, *_: object) -> HttpResponse:
    logger.warning("A name is locked for its wrong passwords, the last from %s", request.META.get("REMOTE_ADDR"))
    problem = "There were too many wrong passwords for this name. Try again in 10 minutes"
    if request.path == reverse("password"):
        return _password_page(request, ChangePasswordForm(request, None), f"{problem}.", 429)
    return _sign_in_page(request, SignInForm(), f"{problem}, or use a pairing code.", 429)


def _sign_in_page(request: HttpRequest, form: SignInForm, problem: str = "", status: int = 200) -> HttpResponse:
    context = {"form": form, "problem": problem, "ade_command": ade_command(), "next": request.GET.get("next")}
    return render(request, "entry/sign_in.html", context, status=status)


def _onward(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    wanted = request.GET.get("next", "")
    if wanted.startswith("/") and wanted.isprintable() and url_has_allowed_host_and_scheme(wanted, None):
        return redirect(wanted)
    return redirect("cto" if request.user.is_admin else "home")  # there an admin can add the first project


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    sessions.end(request)
    return redirect(settings.LOGIN_URL)


@form_page
@never_cache
def pair(request: HttpRequest) -> HttpResponse:
    form, problem, status = PairingForm(request.POST or None), "", 200
    try:
        if form.is_valid():
            sessions.begin(request, pairing.redeem(form.cleaned_data["code"], request.META["REMOTE_ADDR"]))
            return _onward(request)
    except Refusal as refusal:
        problem, status = str(refusal), refusal.status
    return render(request, "entry/pair.html", {"form": form, "problem": problem}, status=status)


@form_page
@never_cache
def join(request: HttpRequest, code: str) -> HttpResponse:
    """Looking at it uses nothing up, since chat apps fetch the links that people paste."""
    form = NewAccountForm(request.POST or None)
    try:
        invitation = invitations.find(code)
        if request.method == "POST" and (request.user.is_authenticated or form.is_valid()):
            with transaction.atomic():
                user = request.user if isinstance(request.user, User) else _saved(form)
                project = invitations.accept(code, user)
            sessions.begin(request, user)
            return redirect(f"/cto?project={project.pk}")
    except Refusal as refusal:
        return render(request, "entry/not_joined.html", {"problem": str(refusal)}, status=refusal.status)
    return render(request, "entry/join.html", {"form": form, "invitation": invitation})


def _saved(form: NewAccountForm) -> User:
    try:
        return form.save()
    except IntegrityError:
        raise Conflict("Someone has just taken this name. Open the link again, and choose another.") from None


@login_required
@form_page
@never_cache
def password(request: HttpRequest) -> HttpResponse:
    user, posted = request.user, request.POST or None
    assert isinstance(user, User)
    needs_old = user.has_usable_password() and not sessions.may_reset_password(request)
    form = ChangePasswordForm(request, posted) if needs_old else NewPasswordForm(user, posted)
    if not form.is_valid():
        return _password_page(request, form)
    passwords.save(request, user, form.cleaned_data["new_password1"])
    return redirect("/account#password-saved")


def _password_page(request: HttpRequest, form: BaseForm, problem: str = "", status: int = 200) -> HttpResponse:
    context = {"form": form, "problem": problem, "ade_command": ade_command()}
    return render(request, "entry/password.html", context, status=status)
