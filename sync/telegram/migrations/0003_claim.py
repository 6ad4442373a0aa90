from django.db import migrations


class Migration(migrations.Migration):
    dependencies = (("telegram", "0002_kept_turns_and_cards"),)

    operations = (
        migrations.RenameField(model_name="bot", old_name="holder", new_name="claim"),
        migrations.RenameField(model_name="bot", old_name="held_until", new_name="claimed_until"),
    )
