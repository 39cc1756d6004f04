"""Add the guard that joined writes call, and the triggers behind the change feed."""

from alembic import op

revision = "0002"
down_revision = "0001"

# Each table, its topic, and the column whose value is sent as the key.
ANNOUNCED = [
    ("settings", "settings", "key"),
    ("products", "catalog", "id"),
    ("variants", "catalog", "product_id"),
    ("product_media", "catalog", "product_id"),
    ("stock_levels", "stock", "variant_id"),
]


def upgrade() -> None:
    op.execute(
        """CREATE FUNCTION guard(holds boolean, place integer) RETURNS boolean LANGUAGE plpgsql AS $$
           BEGIN
               IF NOT holds THEN RAISE EXCEPTION USING ERRCODE = 'NQ001', MESSAGE = place; END IF;
               RETURN true;
           END $$"""
    )
    for table, topic, key in ANNOUNCED:
        op.execute(
            f"""CREATE FUNCTION announce_{table}() RETURNS trigger LANGUAGE plpgsql AS $$
                BEGIN
                    PERFORM pg_notify('naqd_{topic}', coalesce(NEW.{key}, OLD.{key})::text);
                    IF NEW.{key} <> OLD.{key} THEN PERFORM pg_notify('naqd_{topic}', OLD.{key}::text); END IF;
                    RETURN NULL;
                END $$"""
        )
        op.execute(
            f"""CREATE TRIGGER announce AFTER INSERT OR UPDATE OR DELETE ON {table}
                FOR EACH ROW EXECUTE FUNCTION announce_{table}()"""
        )
    op.execute(
        """CREATE FUNCTION announce_outbox() RETURNS trigger LANGUAGE plpgsql AS $$
           BEGIN PERFORM pg_notify('naqd_outbox', ''); RETURN NULL; END $$"""
    )
    op.execute("CREATE TRIGGER announce AFTER INSERT ON outbox EXECUTE FUNCTION announce_outbox()")
    # The outbox is a queue: nearly every row is dead within a second.
    op.execute("ALTER TABLE outbox SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000)")
