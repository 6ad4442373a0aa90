from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps


class WiringConfig(AppConfig):
    name = "adeproj"

    def ready(self) -> None:
        import adeproj.celery  # noqa: F401, PLC0415


class AdminConfig(admin_apps.AdminConfig):
    default_site = "adeproj.admin_site.AdminSite"
