from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class CommandsConfig(AppConfig):
    name = "adeproj.commands"

    def ready(self) -> None:
        autodiscover_modules("actions")
