from django.db import migrations, models


def end_grants(apps, schema_editor):
    """Their browsers have not been checked, so they must press Open again."""
    apps.get_model("previews", "Grant").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("previews", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="grant",
            name="has_allowlist",
            field=models.BooleanField(default=False, help_text="The browser enforces Connection-Allowlist."),
        ),
        migrations.RunPython(end_grants, migrations.RunPython.noop),
    ]
