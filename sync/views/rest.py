"""`POST /api/v1/commands/<action>`."""

from django.core.exceptions import RequestDataTooBig
from rest_framework import exceptions
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from adeproj.accounts.models import User
from adeproj.commands.dispatch import Reply, dispatch
from adeproj.core.errors import Refusal
from adeproj.core.limits import check_breadth

_CODES = {400: "invalid_argument", 401: "auth_failed", 403: "forbidden_command"}


class CommandView(APIView):
    def post(self, request: Request, action: str) -> Response:
        assert isinstance(request.user, User)
        check_breadth(request.body)
        reply = dispatch(request.user, action, request.data)
        return Response(reply.body, reply.status)

    def handle_exception(self, exc: Exception) -> Response:
        """What DRF itself refuses takes the same shape as any other failure."""
        if isinstance(exc, Refusal):
            return Response(Reply.refusing(exc).body, exc.status)
        if isinstance(exc, RequestDataTooBig | RecursionError):
            exc = exceptions.ParseError("The request is too large, or nested too deeply.")
        response = super().handle_exception(exc)
        status = response.status_code
        response.data = Reply.failure(status, _CODES.get(status, "command_failed"), str(response.data["detail"])).body
        return response
