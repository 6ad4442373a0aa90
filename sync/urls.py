from django.urls import path

from sync.entry import pages as entry
from sync.previews import views as previews
from sync.protocol import frame_schema
from sync.views import files, health, installable, oauth_callback, openapi, pages, rest

urlpatterns = [
    path("", pages.home, name="home"),
    path("cto", pages.cto, name="cto"),
    path("work", pages.cto, name="work"),
    path("linear", pages.cto, name="linear"),
    path("orchestration", pages.cto, name="orchestration"),
    path("chats", pages.chats, name="chats"),
    path("chats/<uuid:session_id>", pages.chats, name="chats"),
    path("account", pages.account, name="account"),
    path("account/password", entry.password, name="password"),
    path("sign-in", entry.sign_in, name="sign-in"),
    path("sign-in/<str:code>", entry.sign_in_by_link),
    path("sign-out", entry.sign_out, name="sign-out"),
    path("pair", entry.pair, name="pair"),
    path("join/<str:code>", entry.join),
    path("previews/<slug:name>", previews.offer, name="preview"),
    path("previews/<slug:name>/open", previews.open_preview, name="open-preview"),
    path("oauth/callback", oauth_callback.from_linear),
    path("manifest.webmanifest", installable.manifest),
    path("worker.js", installable.service_worker),
    path("healthz", health.healthz),
    path("api/v1/openapi.json", openapi.view),
    path("api/v1/frames.json", frame_schema.view),
    path("api/v1/commands/<str:action>", rest.CommandView.as_view()),
    path("api/v1/screenshots/<uuid:key>", files.ScreenshotView.as_view(), name="screenshot"),
    path("api/v1/attachments/<uuid:key>", files.AttachmentView.as_view(), name="attachment"),
]
