"""Record each order's caller, and limit the value of a caller's unconfirmed orders."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("orders", sa.Column("caller_key", sa.String(), nullable=True))
    op.create_index(
        "orders_unconfirmed_by_caller",
        "orders",
        ["caller_key"],
        postgresql_where=sa.text("status = 'received' AND caller_key IS NOT NULL"),
    )
    # VOLATILE, so each query in it takes a new snapshot and sees what committed during the wait for the lock.
    op.execute(
        """CREATE FUNCTION add_unconfirmed_value(
               caller text, new_order_id integer, added_value bigint, max_value bigint, bound_expiry timestamptz
           ) RETURNS boolean LANGUAGE plpgsql VOLATILE AS $$
           DECLARE
               bound_key text := 'unconfirmed:' || caller;
               total_value bigint;
           BEGIN
               PERFORM pg_advisory_xact_lock(hashtextextended('naqd ' || bound_key, 0));
               UPDATE tallies SET used = used + added_value
               WHERE key = bound_key AND used + added_value <= max_value;
               IF FOUND THEN RETURN true; END IF;

               SELECT added_value + coalesce(sum(items_total), 0) INTO total_value
               FROM orders WHERE caller_key = caller AND status = 'received' AND id <> new_order_id;
               IF total_value > max_value THEN RETURN false; END IF;
               INSERT INTO tallies (key, used, expires_at) VALUES (bound_key, total_value, bound_expiry)
               ON CONFLICT (key) DO UPDATE SET used = total_value, expires_at = bound_expiry;
               RETURN true;
           END $$"""
    )
    op.execute(
        """CREATE FUNCTION invalidate_unconfirmed_bound() RETURNS trigger LANGUAGE plpgsql AS $$
           DECLARE
               bound_key text := 'unconfirmed:' || NEW.caller_key;
           BEGIN
               PERFORM pg_advisory_xact_lock(hashtextextended('naqd ' || bound_key, 0));
               DELETE FROM tallies WHERE key = bound_key;
               RETURN NULL;
           END $$"""
    )
    # Deferred, so that its lock comes after stock and caps, as it does in a placement.
    op.execute(
        """CREATE CONSTRAINT TRIGGER invalidate_unconfirmed_bound AFTER UPDATE ON orders
           DEFERRABLE INITIALLY DEFERRED FOR EACH ROW
           WHEN (NEW.caller_key IS NOT NULL AND NEW.status = 'received' AND (
               OLD.status <> 'received' OR NEW.items_total > OLD.items_total
               OR NEW.caller_key IS DISTINCT FROM OLD.caller_key))
           EXECUTE FUNCTION invalidate_unconfirmed_bound()"""
    )
