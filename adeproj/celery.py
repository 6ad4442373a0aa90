import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "adeproj.settings")

app = Celery("adeproj")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()  # the current app is per thread, and tasks are enqueued from many
