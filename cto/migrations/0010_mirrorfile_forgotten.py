from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('cto', '0009_revision_part_of'),
    ]

    operations = [
        migrations.AddField(
            model_name='mirrorfile',
            name='forgotten',
            field=models.JSONField(default=list, help_text='Keyed hashes of the lines that must not come back.'),
        ),
    ]
