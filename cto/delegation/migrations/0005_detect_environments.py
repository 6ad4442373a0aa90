from django.db import migrations
from django.utils import timezone


def detect_for_every_project(apps, schema_editor):
    environment = apps.get_model("delegation", "Environment")
    for project in apps.get_model("projects", "Project").objects.all():
        environment.objects.create(project=project, is_detecting=True, due_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [("delegation", "0004_environment")]

    operations = [migrations.RunPython(detect_for_every_project, migrations.RunPython.noop)]
