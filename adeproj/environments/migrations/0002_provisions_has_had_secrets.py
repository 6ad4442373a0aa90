from django.db import migrations, models


def mark_projects(apps, schema_editor):
    """The audit log tells of secrets that have been removed."""
    changes = apps.get_model("walls", "AuditEntry").objects.filter(kind="setting", rule="secret")
    had_secrets = set(changes.values_list("project_id", flat=True))
    rows = apps.get_model("environments", "Provisions").objects
    marked = [row.pk for row in rows.all() if row.sealed_secrets or row.copied_files or row.pk in had_secrets]
    rows.filter(pk__in=marked).update(has_had_secrets=True)


class Migration(migrations.Migration):
    dependencies = [("environments", "0001_initial"), ("walls", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="provisions",
            name="has_had_secrets",
            field=models.BooleanField(default=False, help_text="Or copied files. It is never cleared."),
        ),
        migrations.RunPython(mark_projects, migrations.RunPython.noop),
    ]
