"""Note every order that changes, for the reports. Placing an order fires none of these triggers."""

from alembic import op

revision = "0004"
down_revision = "0003"

# Each table, what is noted, and the column that names the order.
NOTED = [
    ("orders", "UPDATE", "id"),
    ("shipments", "INSERT OR UPDATE", "order_id"),
    ("call_tasks", "INSERT OR UPDATE", "order_id"),
]


def upgrade() -> None:
    for table, changes, key in NOTED:
        op.execute(
            f"""CREATE FUNCTION note_{table}() RETURNS trigger LANGUAGE plpgsql AS $$
                BEGIN INSERT INTO changed_orders (order_id) VALUES (NEW.{key}); RETURN NULL; END $$"""
        )
        op.execute(f"CREATE TRIGGER note AFTER {changes} ON {table} FOR EACH ROW EXECUTE FUNCTION note_{table}()")
    op.execute(
        "ALTER TABLE changed_orders SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000)"
    )
