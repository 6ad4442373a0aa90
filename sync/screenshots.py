from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework.request import Request
from rest_framework.views import APIView

from adeproj.accounts.models import User
from adeproj.projects.access import projects_of
from cto.delegation.models import Screenshot


class ScreenshotView(APIView):
    def get(self, request: Request, key: UUID) -> HttpResponse:
        assert isinstance(request.user, User)
        visible = Screenshot.objects.filter(verification__delegation__lane__project__in=projects_of(request.user))
        png = bytes(get_object_or_404(visible, pk=key).png)
        return HttpResponse(png, content_type="image/png", headers={"Cache-Control": "private, max-age=3600"})
