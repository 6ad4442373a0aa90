from django.db import migrations
from django.utils import timezone


def detect_for_every_project(apps, schema_editor):
    environment = apps.get_model("delegation", "Environment")
    for project in apps.get_model("projects", "Project").objects.all():
        environment.objects.create(project=project, is_detecting=True, due_at=timezone.now())


def set_up_open_lanes(apps, schema_editor):
    """They were made without their submodules and the content of their filtered files."""
    still_open = {"lane__deleted_at": None, "lane__archived_at": None, "lane__landed_at": None}
    apps.get_model("delegation", "Delegation").objects.filter(**still_open).update(needs_setup=True, due_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [("delegation", "0004_environment")]

    operations = [
        migrations.RunPython(detect_for_every_project, migrations.RunPython.noop),
        migrations.RunPython(set_up_open_lanes, migrations.RunPython.noop),
    ]
