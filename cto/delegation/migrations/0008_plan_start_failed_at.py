from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("delegation", "0007_plans_and_reviews")]

    operations = [
        migrations.AddField(
            model_name="plan",
            name="start_failed_at",
            field=models.DateTimeField(help_text="When the last of those was noted.", null=True),
        ),
    ]
