from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_personal_chats")]

    operations = [migrations.RenameModel("Token", "Device")]
