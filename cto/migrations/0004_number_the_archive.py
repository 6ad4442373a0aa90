from django.db import migrations


def number_archive(apps, schema_editor):
    table = apps.get_model("cto", "ArchivedLine")
    rows, previous = list(table.objects.order_by("seat", "id")), None
    for row in rows:
        if previous is None or previous.seat_id != row.seat_id:
            row.line_number = 2
        else:
            same_batch = (previous.reason, previous.created_at) == (row.reason, row.created_at)
            row.line_number = previous.line_number + (1 if same_batch else 3)
        previous = row
    table.objects.bulk_update(rows, ["line_number"], batch_size=500)


class Migration(migrations.Migration):
    dependencies = [("cto", "0003_search_and_forgetting")]
    operations = [migrations.RunPython(number_archive, migrations.RunPython.noop)]
