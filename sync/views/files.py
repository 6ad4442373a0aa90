"""Serving attachments and the screenshots of checks."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from rest_framework.request import Request
from rest_framework.views import APIView

from adeproj.accounts.models import User
from adeproj.chat.attachments import store
from adeproj.chat.sessions.callers import readable_by
from adeproj.projects.access import projects_of
from cto.delegation.models import Screenshot


class ScreenshotView(APIView):
    def get(self, request: Request, key: UUID) -> HttpResponse:
        assert isinstance(request.user, User)
        visible = Screenshot.objects.filter(verification__delegation__lane__project__in=projects_of(request.user))
        png = bytes(get_object_or_404(visible, pk=key).png)
        return HttpResponse(png, content_type="image/png", headers={"Cache-Control": "private, max-age=3600"})


class AttachmentView(APIView):
    def get(self, request: Request, key: UUID) -> HttpResponse:
        assert isinstance(request.user, User)
        found = get_object_or_404(store.visible(request.user, readable_by(request.user)).defer("rendition"), pk=key)
        # A document is downloaded, so that nothing in it runs as a page of this server.
        is_document = bool(found.original) and not found.is_image
        disposition = content_disposition_header(as_attachment=is_document, filename=found.filename)
        headers = {"Cache-Control": "private, no-cache", "Content-Disposition": disposition}
        if found.original:
            return HttpResponse(bytes(found.original), content_type=found.media_type, headers=headers)
        return HttpResponse(found.text, content_type="text/plain; charset=utf-8", headers=headers)
