"""Signing a request in by its token."""

from rest_framework import exceptions
from rest_framework.authentication import TokenAuthentication

from adeproj.accounts.models import User
from adeproj.accounts.tokens import user_for_token
from adeproj.core.errors import Unauthenticated


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        try:
            return user_for_token(key), None
        except Unauthenticated as refusal:
            raise exceptions.AuthenticationFailed(str(refusal)) from None
