from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = (("chat", "0007_indexes"),)

    operations = (
        migrations.RenameField(model_name="attachment", old_name="image", new_name="original"),
        migrations.AlterField(
            model_name="attachment",
            name="original",
            field=models.BinaryField(default=b"", help_text="An image or a document, as it was uploaded."),
        ),
        migrations.AlterField(model_name="attachment", name="media_type", field=models.CharField(max_length=100)),
        migrations.AddField(
            model_name="attachment",
            name="piece_sizes",
            field=models.JSONField(default=list, help_text="Of the pictures that follow one another in the rendition."),
        ),
    )
