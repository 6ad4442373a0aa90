from django.db import migrations


class Migration(migrations.Migration):
    dependencies = (("linear", "0001_initial"),)

    operations = (migrations.RemoveField(model_name="credential", name="refreshing_until"),)
