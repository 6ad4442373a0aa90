"""SQLite drops a table's triggers when a migration rebuilds it, so such a migration must make these again."""

from django.db import migrations

STATEMENTS = {
    "sqlite": [
        f"CREATE TRIGGER audit_no_{verb} BEFORE {verb} ON walls_auditentry "
        "BEGIN SELECT RAISE(ABORT, 'The audit log is append-only.'); END"
        for verb in ("update", "delete")
    ],
    "postgresql": [
        "CREATE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql "
        "AS $$ BEGIN RAISE EXCEPTION 'The audit log is append-only.'; END $$",
        "CREATE TRIGGER audit_no_change BEFORE UPDATE OR DELETE OR TRUNCATE ON walls_auditentry "
        "FOR EACH STATEMENT EXECUTE FUNCTION audit_refuse()",
    ],
}


def make_triggers(apps, schema_editor):
    for statement in STATEMENTS[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("walls", "0001_initial")]

    operations = [migrations.RunPython(make_triggers)]
