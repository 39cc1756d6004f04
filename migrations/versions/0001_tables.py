"""Create the tables."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    # No query uses pg_trgm, so a server that lacks it, or a role that may not install it, is accepted.
    op.execute(
        """DO $$ BEGIN CREATE EXTENSION IF NOT EXISTS pg_trgm;
           EXCEPTION WHEN feature_not_supported OR undefined_file OR insufficient_privilege THEN NULL; END $$"""
    )
    op.create_table(
        "alerts",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("order_id", sa.Integer(), nullable=True),
        sa.Column("html", sa.String(), server_default=sa.text("''"), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("alerts_pkey")),
    )
    op.create_table(
        "api_keys",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), autoincrement=False, nullable=False),
        sa.Column("ending", sa.String(), nullable=False),
        sa.Column("scopes", postgresql.JSONB(), autoincrement=False, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("used_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("revoked_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("api_keys_pkey")),
        sa.UniqueConstraint("digest", name=op.f("api_keys_digest_key")),
    )
    op.create_table(
        "changed_orders",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("order_id", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("changed_orders_pkey")),
    )
    op.create_table(
        "checkouts",
        sa.Column("id", sa.String(), autoincrement=False, nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("edited_in", sa.Integer(), nullable=False),
        sa.Column("summary", postgresql.JSONB(), autoincrement=False, nullable=True),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("order_id", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("checkouts_pkey")),
    )
    op.create_index(
        "checkouts_of_test_orders",
        "checkouts",
        ["order_id"],
        unique=False,
        postgresql_where=sa.text("order_id >= 90000000"),
    )
    op.create_index(
        "checkouts_unused",
        "checkouts",
        ["expires_at"],
        unique=False,
        postgresql_where=sa.text("order_id IS NULL"),
    )
    op.create_table(
        "counted_orders",
        sa.Column("placed", sa.Integer(), nullable=False),
        sa.Column("waiting", sa.Integer(), nullable=False),
        sa.Column("called", sa.Integer(), nullable=False),
        sa.Column("called_promptly", sa.Integer(), nullable=False),
        sa.Column("confirmed", sa.Integer(), nullable=False),
        sa.Column("dispatched", sa.Integer(), nullable=False),
        sa.Column("delivered", sa.Integer(), nullable=False),
        sa.Column("settled", sa.Integer(), nullable=False),
        sa.Column("cancelled", sa.Integer(), nullable=False),
        sa.Column("returned", sa.Integer(), nullable=False),
        sa.Column("calls", sa.Integer(), nullable=False),
        sa.Column("units", sa.Integer(), nullable=False),
        sa.Column("units_kept", sa.Integer(), nullable=False),
        sa.Column("worth", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("revenue", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("settled_revenue", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("fees", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("order_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("via", sa.String(), nullable=False),
        sa.Column("operator", sa.String(), nullable=False),
        sa.Column("region", sa.String(), nullable=False),
        sa.Column("courier", sa.String(), nullable=True),
        sa.Column("wait", sa.String(), nullable=True),
        sa.Column("cancel_reason", sa.String(), nullable=True),
        sa.Column("return_reason", sa.String(), nullable=True),
        sa.Column("products", postgresql.JSONB(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("order_id", name=op.f("counted_orders_pkey")),
    )
    op.create_table(
        "events",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("code", sa.String(), nullable=False),
        sa.Column("order_id", sa.Integer(), nullable=True),
        sa.Column("actor_kind", sa.String(), nullable=False),
        sa.Column("actor_id", sa.BigInteger(), autoincrement=False, nullable=True),
        sa.Column("data", postgresql.JSONB(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("events_pkey")),
    )
    op.create_index(
        "events_by_staff",
        "events",
        ["actor_id", "id"],
        unique=False,
        postgresql_where=sa.text("actor_kind = 'staff'"),
    )
    op.create_index(
        "events_of_order",
        "events",
        ["order_id", "id"],
        unique=False,
        postgresql_where=sa.text("order_id IS NOT NULL"),
    )
    op.create_index("events_of_shop", "events", ["id"], unique=False, postgresql_where=sa.text("order_id IS NULL"))
    op.create_table(
        "idempotency_keys",
        sa.Column("api_key_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("key", sa.String(), autoincrement=False, nullable=False),
        sa.Column("request", sa.String(), nullable=False),
        sa.Column("order_id", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("api_key_id", "key", name=op.f("idempotency_keys_pkey")),
    )
    op.create_index(op.f("idempotency_keys_at_idx"), "idempotency_keys", ["at"], unique=False)
    op.create_table(
        "last_change_position",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("position", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("last_change_position_pkey")),
    )
    op.create_table(
        "low_stock_notices",
        sa.Column("variant_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("sold_out", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("variant_id", name=op.f("low_stock_notices_pkey")),
    )
    op.create_table(
        "outbox",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("handler", sa.String(), nullable=False),
        sa.Column("payload", postgresql.JSONB(), autoincrement=False, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("running_until", sa.DateTime(timezone=True), nullable=True),
        sa.Column("attempts", sa.Integer(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.Column("last_error", sa.String(), server_default=sa.text("''"), autoincrement=False, nullable=False),
        sa.Column("failed_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("outbox_pkey")),
    )
    op.create_index("outbox_due", "outbox", ["due_at"], unique=False, postgresql_where=sa.text("failed_at IS NULL"))
    op.create_index(
        "outbox_telegram",
        "outbox",
        ["id"],
        unique=False,
        postgresql_where=sa.text("handler = 'telegram.send'"),
    )
    op.create_table(
        "pending_counts",
        sa.Column("variant_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("on_hand", sa.Integer(), nullable=True),
        sa.Column("actor_kind", sa.String(), nullable=False),
        sa.Column("actor_id", sa.BigInteger(), autoincrement=False, nullable=True),
        sa.PrimaryKeyConstraint("variant_id", name=op.f("pending_counts_pkey")),
    )
    op.create_table(
        "products",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("code", sa.String(), autoincrement=False, nullable=False),
        sa.Column("names", postgresql.JSONB(), autoincrement=False, nullable=False),
        sa.Column(
            "descriptions",
            postgresql.JSONB(),
            server_default=sa.text("'{}'"),
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("category", sa.String(), server_default=sa.text("''"), autoincrement=False, nullable=False),
        sa.Column("brand", sa.String(), server_default=sa.text("''"), autoincrement=False, nullable=False),
        sa.Column("status", sa.String(), server_default=sa.text("'active'"), autoincrement=False, nullable=False),
        sa.Column(
            "hidden_by_import",
            sa.Boolean(),
            server_default=sa.text("false"),
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.CheckConstraint("status IN ('active', 'hidden', 'archived')", name="products_status"),
        sa.PrimaryKeyConstraint("id", name=op.f("products_pkey")),
        sa.UniqueConstraint("code", name=op.f("products_code_key")),
    )
    op.create_index(op.f("products_category_idx"), "products", ["category"], unique=False)
    op.create_table(
        "refusal_counts",
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("code", sa.String(), autoincrement=False, nullable=False),
        sa.Column("count", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("day", "code", name=op.f("refusal_counts_pkey")),
    )
    op.create_table(
        "refused_templates",
        sa.Column("template", sa.String(), autoincrement=False, nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("template", name=op.f("refused_templates_pkey")),
    )
    op.create_table(
        "report_sums",
        sa.Column("placed", sa.Integer(), nullable=False),
        sa.Column("waiting", sa.Integer(), nullable=False),
        sa.Column("called", sa.Integer(), nullable=False),
        sa.Column("called_promptly", sa.Integer(), nullable=False),
        sa.Column("confirmed", sa.Integer(), nullable=False),
        sa.Column("dispatched", sa.Integer(), nullable=False),
        sa.Column("delivered", sa.Integer(), nullable=False),
        sa.Column("settled", sa.Integer(), nullable=False),
        sa.Column("cancelled", sa.Integer(), nullable=False),
        sa.Column("returned", sa.Integer(), nullable=False),
        sa.Column("calls", sa.Integer(), nullable=False),
        sa.Column("units", sa.Integer(), nullable=False),
        sa.Column("units_kept", sa.Integer(), nullable=False),
        sa.Column("worth", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("revenue", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("settled_revenue", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("fees", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("dimension", sa.String(), autoincrement=False, nullable=False),
        sa.Column("days", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("key", sa.String(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("dimension", "days", "day", "key", name=op.f("report_sums_pkey")),
    )
    op.create_table(
        "scheduled_runs",
        sa.Column("name", sa.String(), autoincrement=False, nullable=False),
        sa.Column("began_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("scheduled_runs_pkey")),
    )
    op.create_table(
        "search_misses",
        sa.Column("key", sa.String(), autoincrement=False, nullable=False),
        sa.Column("query", sa.String(), nullable=False),
        sa.Column("times", sa.Integer(), nullable=False),
        sa.Column("last_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("search_misses_pkey")),
    )
    op.create_table(
        "search_synonyms",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("key", sa.String(), autoincrement=False, nullable=False),
        sa.Column("phrase", sa.String(), nullable=False),
        sa.Column("means", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("search_synonyms_pkey")),
        sa.UniqueConstraint("key", name=op.f("search_synonyms_key_key")),
    )
    op.create_table(
        "settings",
        sa.Column("key", sa.String(), autoincrement=False, nullable=False),
        sa.Column("value", postgresql.JSONB(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("settings_pkey")),
    )
    op.create_table(
        "shop_secrets",
        sa.Column("name", sa.String(), autoincrement=False, nullable=False),
        sa.Column("value", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("shop_secrets_pkey")),
    )
    op.create_table(
        "sms_messages",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("order_id", sa.Integer(), nullable=True),
        sa.Column("event_id", sa.BigInteger(), autoincrement=False, nullable=True),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("parts", sa.Integer(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), server_default=sa.text("''"), autoincrement=False, nullable=False),
        sa.Column("unanswered", sa.Integer(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("sms_messages_pkey")),
    )
    op.create_index("sms_messages_once", "sms_messages", ["order_id", "kind"], unique=True)
    op.create_table(
        "staff",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.String(), autoincrement=False, nullable=False),
        sa.Column("login", sa.String(), autoincrement=False, nullable=False),
        sa.Column("role", sa.String(), nullable=False),
        sa.Column("password_hash", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("disabled_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("signed_in_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("totp_secret", sa.String(), nullable=True),
        sa.Column("totp_step", sa.BigInteger(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("staff_pkey")),
        sa.UniqueConstraint("login", name=op.f("staff_login_key")),
        sa.UniqueConstraint("name", name=op.f("staff_name_key")),
    )
    op.create_table(
        "tallies",
        sa.Column("key", sa.String(), autoincrement=False, nullable=False),
        sa.Column("used", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("tallies_pkey")),
    )
    op.create_table(
        "tally_marks",
        sa.Column("key", sa.String(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("key", "number", name=op.f("tally_marks_pkey")),
    )
    op.create_table(
        "test_orders",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("confirmed_via", sa.String(), nullable=False),
        sa.Column("summary", postgresql.JSONB(), autoincrement=False, nullable=False),
        sa.Column("reached", postgresql.JSONB(), autoincrement=False, nullable=False),
        sa.Column("placed_at", sa.DateTime(timezone=True), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("test_orders_pkey")),
    )
    op.create_index(op.f("test_orders_placed_at_idx"), "test_orders", ["placed_at"], unique=False)
    op.create_table(
        "uploads",
        sa.Column("id", sa.String(), autoincrement=False, nullable=False),
        sa.Column("file_name", sa.String(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("progress", sa.Integer(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.Column("choices", postgresql.JSONB(), autoincrement=False, nullable=False),
        sa.Column("report", postgresql.JSONB(), server_default=sa.text("'{}'"), autoincrement=False, nullable=False),
        sa.Column("staff_id", sa.BigInteger(), autoincrement=False, nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("uploads_pkey")),
    )
    op.create_table(
        "webhooks",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("url", sa.String(), nullable=False),
        sa.Column("types", postgresql.JSONB(), autoincrement=False, nullable=False),
        sa.Column("secret", sa.String(), nullable=False),
        sa.Column("old_secret", sa.String(), server_default=sa.text("''"), autoincrement=False, nullable=False),
        sa.Column("secret_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("resting_until", sa.DateTime(timezone=True), nullable=True),
        sa.Column("failing_since", sa.DateTime(timezone=True), nullable=True),
        sa.Column("disabled_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("webhooks_pkey")),
    )
    op.create_table(
        "call_claims",
        sa.Column("phone", sa.String(), autoincrement=False, nullable=False),
        sa.Column("staff_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("until", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["staff_id"], ["staff.id"], name=op.f("call_claims_staff_id_fkey")),
        sa.PrimaryKeyConstraint("phone", name=op.f("call_claims_pkey")),
    )
    op.create_table(
        "couriers",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.String(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("phone", sa.String(), server_default=sa.text("''"), autoincrement=False, nullable=False),
        sa.Column("staff_id", sa.BigInteger(), autoincrement=False, nullable=True),
        sa.Column("delivery_fee", sa.BigInteger(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.Column("return_fee", sa.BigInteger(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.Column("balance", sa.BigInteger(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.Column("account_version", sa.Integer(), server_default=sa.text("1"), autoincrement=False, nullable=False),
        sa.Column("archived_at", sa.DateTime(timezone=True), nullable=True),
        sa.CheckConstraint("delivery_fee >= 0 AND return_fee >= 0", name="couriers_fees"),
        sa.ForeignKeyConstraint(["staff_id"], ["staff.id"], name=op.f("couriers_staff_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("couriers_pkey")),
        sa.UniqueConstraint("name", name=op.f("couriers_name_key")),
        sa.UniqueConstraint("staff_id", name=op.f("couriers_staff_id_key")),
    )
    op.create_table(
        "customers",
        sa.Column("phone", sa.String(), autoincrement=False, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("ordered_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("blocked_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("blocked_by", sa.BigInteger(), autoincrement=False, nullable=True),
        sa.Column("block_reason", sa.String(), server_default=sa.text("''"), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(["blocked_by"], ["staff.id"], name=op.f("customers_blocked_by_fkey")),
        sa.PrimaryKeyConstraint("phone", name=op.f("customers_pkey")),
    )
    op.create_index(
        "customers_blocked",
        "customers",
        ["blocked_at", "phone"],
        unique=False,
        postgresql_where=sa.text("blocked_at IS NOT NULL"),
    )
    op.create_table(
        "last_calls",
        sa.Column("staff_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("step", postgresql.JSONB(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(["staff_id"], ["staff.id"], name=op.f("last_calls_staff_id_fkey")),
        sa.PrimaryKeyConstraint("staff_id", name=op.f("last_calls_pkey")),
    )
    op.create_table(
        "orders",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("version", sa.Integer(), server_default=sa.text("1"), autoincrement=False, nullable=False),
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("confirmed_via", sa.String(), nullable=False),
        sa.Column("language", sa.String(), nullable=False),
        sa.Column("terms_version", sa.String(), nullable=False),
        sa.Column("customer_name", sa.String(), nullable=False),
        sa.Column("name_key", sa.String(), nullable=False),
        sa.Column("phone", sa.String(), nullable=False),
        sa.Column("second_phone", sa.String(), server_default=sa.text("''"), autoincrement=False, nullable=False),
        sa.Column("region", sa.String(), nullable=False),
        sa.Column("district", sa.String(), server_default=sa.text("''"), autoincrement=False, nullable=False),
        sa.Column("address", sa.String(), server_default=sa.text("''"), autoincrement=False, nullable=False),
        sa.Column("landmark", sa.String(), server_default=sa.text("''"), autoincrement=False, nullable=False),
        sa.Column("note", sa.String(), server_default=sa.text("''"), autoincrement=False, nullable=False),
        sa.Column("delivery_day", sa.Date(), nullable=True),
        sa.Column("items_total", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("delivery_fee", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("discount", sa.BigInteger(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.Column("total_to_pay", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("placed_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("status_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("first_call_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("call_wait", sa.Integer(), nullable=True),
        sa.Column("confirmed_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("operator_id", sa.BigInteger(), autoincrement=False, nullable=True),
        sa.Column("cancel_reason", sa.String(), nullable=True),
        sa.Column("merged_into", sa.Integer(), autoincrement=False, nullable=True),
        sa.Column("anonymised_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("change_position", sa.BigInteger(), autoincrement=False, nullable=True),
        sa.CheckConstraint("discount >= 0 AND total_to_pay >= 0", name="orders_discount"),
        sa.CheckConstraint("total_to_pay = items_total + delivery_fee - discount", name="orders_total"),
        sa.ForeignKeyConstraint(["merged_into"], ["orders.id"], name=op.f("orders_merged_into_fkey")),
        sa.ForeignKeyConstraint(["operator_id"], ["staff.id"], name=op.f("orders_operator_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("orders_pkey")),
    )
    op.create_index("orders_by_change", "orders", ["change_position", "status_at"], unique=False)
    op.create_index("orders_by_last_digits", "orders", [sa.literal_column('"right"(phone::text, 4)')], unique=False)
    op.create_index(
        "orders_by_name",
        "orders",
        [sa.literal_column("array_to_tsvector(string_to_array(name_key::text, ' '::text))")],
        unique=False,
        postgresql_using="gin",
    )
    op.create_index("orders_by_phone", "orders", ["phone", "placed_at"], unique=False)
    op.create_index(
        "orders_by_second_phone",
        "orders",
        [sa.literal_column('"right"(second_phone::text, 4)')],
        unique=False,
        postgresql_where=sa.text("second_phone <> ''"),
    )
    op.create_index("orders_by_status", "orders", ["status", "placed_at", "id"], unique=False)
    op.create_index("orders_by_time", "orders", ["placed_at", "id"], unique=False)
    op.create_index(
        "orders_merged",
        "orders",
        ["merged_into"],
        unique=False,
        postgresql_where=sa.text("merged_into IS NOT NULL"),
    )
    op.create_table(
        "product_media",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("product_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("position", sa.Integer(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.Column("key", sa.String(), nullable=True),
        sa.Column("source_url", sa.String(), server_default=sa.text("''"), autoincrement=False, nullable=False),
        sa.Column("fetch_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("attempts", sa.Integer(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.Column("failure", postgresql.JSONB(), server_default=sa.text("'{}'"), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["product_id"], ["products.id"], name=op.f("product_media_product_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("product_media_pkey")),
    )
    op.create_index("product_media_in_order", "product_media", ["product_id", "position"], unique=False)
    op.create_index(
        "product_media_unfetched",
        "product_media",
        ["position", "id"],
        unique=False,
        postgresql_where=sa.text("key IS NULL"),
    )
    op.create_table(
        "staff_sessions",
        sa.Column("token_hash", sa.LargeBinary(), autoincrement=False, nullable=False),
        sa.Column("staff_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("began_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["staff_id"], ["staff.id"], name=op.f("staff_sessions_staff_id_fkey")),
        sa.PrimaryKeyConstraint("token_hash", name=op.f("staff_sessions_pkey")),
    )
    op.create_index(op.f("staff_sessions_staff_id_idx"), "staff_sessions", ["staff_id"], unique=False)
    op.create_table(
        "variants",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("product_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("sku", sa.String(), autoincrement=False, nullable=False),
        sa.Column("options", sa.String(), server_default=sa.text("''"), autoincrement=False, nullable=False),
        sa.Column("price", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("old_price", sa.BigInteger(), autoincrement=False, nullable=True),
        sa.Column("position", sa.Integer(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.Column("status", sa.String(), server_default=sa.text("'active'"), autoincrement=False, nullable=False),
        sa.Column(
            "hidden_by_import",
            sa.Boolean(),
            server_default=sa.text("false"),
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("counted_from", sa.String(), server_default=sa.text("''"), autoincrement=False, nullable=False),
        sa.CheckConstraint("price > 0 OR (price = 0 AND status <> 'active')", name="variants_price"),
        sa.CheckConstraint("status IN ('active', 'hidden', 'archived')", name="variants_status"),
        sa.ForeignKeyConstraint(["product_id"], ["products.id"], name=op.f("variants_product_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("variants_pkey")),
        sa.UniqueConstraint("sku", name=op.f("variants_sku_key")),
    )
    op.create_index(op.f("variants_product_id_idx"), "variants", ["product_id"], unique=False)
    op.create_table(
        "webhook_deliveries",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("webhook_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column(
            "message_id",
            sa.Uuid(),
            server_default=sa.text("gen_random_uuid()"),
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("body", postgresql.JSONB(), autoincrement=False, nullable=False),
        sa.Column("state", sa.String(), server_default=sa.text("'waiting'"), autoincrement=False, nullable=False),
        sa.Column("attempts", sa.Integer(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.Column("tried_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("error", sa.String(), server_default=sa.text("''"), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["webhook_id"],
            ["webhooks.id"],
            name=op.f("webhook_deliveries_webhook_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("webhook_deliveries_pkey")),
    )
    op.create_index("webhook_deliveries_of_webhook", "webhook_deliveries", ["webhook_id", "id"], unique=False)
    op.create_table(
        "call_tasks",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("order_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.String(), server_default=sa.text("'confirm'"), autoincrement=False, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("attempts", sa.Integer(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.Column("promised_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("promised_by", sa.BigInteger(), autoincrement=False, nullable=True),
        sa.Column("closed_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["order_id"], ["orders.id"], name=op.f("call_tasks_order_id_fkey")),
        sa.ForeignKeyConstraint(["promised_by"], ["staff.id"], name=op.f("call_tasks_promised_by_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("call_tasks_pkey")),
    )
    op.create_index(
        "call_tasks_in_turn",
        "call_tasks",
        ["promised_at", "created_at", "id"],
        unique=False,
        postgresql_where=sa.text("closed_at IS NULL"),
    )
    op.create_index(
        "call_tasks_one_open",
        "call_tasks",
        ["order_id"],
        unique=True,
        postgresql_where=sa.text("closed_at IS NULL"),
    )
    op.create_index(op.f("call_tasks_order_id_idx"), "call_tasks", ["order_id"], unique=False)
    op.create_table(
        "handovers",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("courier_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["courier_id"], ["couriers.id"], name=op.f("handovers_courier_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("handovers_pkey")),
    )
    op.create_table(
        "order_lines",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("order_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("variant_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("product_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("product_code", sa.String(), nullable=False),
        sa.Column("sku", sa.String(), nullable=False),
        sa.Column("names", postgresql.JSONB(), autoincrement=False, nullable=False),
        sa.Column("options", sa.String(), nullable=False),
        sa.Column("price", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("quantity", sa.Integer(), nullable=False),
        sa.Column("dispatched", sa.Integer(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.Column("delivered", sa.Integer(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.Column("returned", sa.Integer(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.CheckConstraint("quantity > 0", name="order_lines_quantity"),
        sa.ForeignKeyConstraint(["order_id"], ["orders.id"], name=op.f("order_lines_order_id_fkey")),
        sa.ForeignKeyConstraint(["variant_id"], ["variants.id"], name=op.f("order_lines_variant_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("order_lines_pkey")),
    )
    op.create_index("order_lines_of_order", "order_lines", ["order_id", "variant_id"], unique=True)
    op.create_index(op.f("order_lines_variant_id_idx"), "order_lines", ["variant_id"], unique=False)
    op.create_table(
        "order_notes",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("order_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("staff_id", sa.BigInteger(), autoincrement=False, nullable=True),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["order_id"], ["orders.id"], name=op.f("order_notes_order_id_fkey")),
        sa.ForeignKeyConstraint(["staff_id"], ["staff.id"], name=op.f("order_notes_staff_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("order_notes_pkey")),
    )
    op.create_index(op.f("order_notes_order_id_idx"), "order_notes", ["order_id"], unique=False)
    op.create_table(
        "packings",
        sa.Column("order_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("packed_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("contents", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["order_id"], ["orders.id"], name=op.f("packings_order_id_fkey")),
        sa.PrimaryKeyConstraint("order_id", name=op.f("packings_pkey")),
    )
    op.create_table(
        "settlements",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("courier_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), autoincrement=False, nullable=False),
        sa.Column("parcels", sa.Integer(), nullable=False),
        sa.Column("carried", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("cash", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("fees", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("expected", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("handed_in", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("reversed_at", sa.DateTime(timezone=True), nullable=True),
        sa.CheckConstraint("expected = carried + cash - fees", name="settlements_sum"),
        sa.ForeignKeyConstraint(["courier_id"], ["couriers.id"], name=op.f("settlements_courier_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("settlements_pkey")),
    )
    op.create_index(op.f("settlements_at_idx"), "settlements", ["at"], unique=False)
    op.create_table(
        "stock_levels",
        sa.Column("variant_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("on_hand", sa.Integer(), nullable=True),
        sa.Column("reserved", sa.Integer(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.Column("missed", sa.Boolean(), server_default=sa.text("false"), autoincrement=False, nullable=False),
        sa.Column(
            "available",
            sa.Integer(),
            sa.Computed("CASE WHEN missed THEN 0 ELSE on_hand - reserved END", persisted=True),
            nullable=True,
        ),
        sa.CheckConstraint("reserved >= 0 AND (on_hand IS NULL OR on_hand >= reserved)", name="stock_not_oversold"),
        sa.ForeignKeyConstraint(
            ["variant_id"], ["variants.id"], name=op.f("stock_levels_variant_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("variant_id", name=op.f("stock_levels_pkey")),
    )
    op.create_index(
        "stock_levels_missed",
        "stock_levels",
        ["variant_id"],
        unique=False,
        postgresql_where=sa.text("missed"),
    )
    op.create_table(
        "stock_movements",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("variant_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("on_hand_change", sa.Integer(), nullable=False),
        sa.Column("reserved_change", sa.Integer(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("note", sa.String(), server_default=sa.text("''"), autoincrement=False, nullable=False),
        sa.Column("order_id", sa.Integer(), nullable=True),
        sa.Column("actor_kind", sa.String(), nullable=False),
        sa.Column("actor_id", sa.BigInteger(), autoincrement=False, nullable=True),
        sa.ForeignKeyConstraint(["variant_id"], ["variants.id"], name=op.f("stock_movements_variant_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("stock_movements_pkey")),
    )
    op.create_index(
        "stock_movements_by_hand",
        "stock_movements",
        ["variant_id", "id"],
        unique=False,
        postgresql_where=sa.text("order_id IS NULL"),
    )
    op.create_index(
        "stock_movements_of_order",
        "stock_movements",
        ["order_id"],
        unique=False,
        postgresql_where=sa.text("order_id IS NOT NULL"),
    )
    op.create_index("stock_movements_of_variant", "stock_movements", ["variant_id", "id"], unique=False)
    op.create_table(
        "shipments",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("order_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("courier_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("handover_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("tracking_number", sa.String(), server_default=sa.text("''"), autoincrement=False, nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("cash_due", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("dispatched_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("failed_attempts", sa.Integer(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.Column("failed_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("reason", sa.String(), nullable=True),
        sa.Column("closed_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("paid_by", sa.String(), nullable=True),
        sa.Column("collected", sa.BigInteger(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.Column("refunded", sa.BigInteger(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.Column("fee", sa.BigInteger(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.Column("held", sa.BigInteger(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.Column("coming_back", sa.Boolean(), server_default=sa.text("false"), autoincrement=False, nullable=False),
        sa.Column("written_off", sa.Integer(), server_default=sa.text("0"), autoincrement=False, nullable=False),
        sa.Column("settlement_id", sa.BigInteger(), autoincrement=False, nullable=True),
        sa.CheckConstraint("refunded >= 0 AND collected >= refunded AND fee >= 0", name="shipments_money"),
        sa.ForeignKeyConstraint(["courier_id"], ["couriers.id"], name=op.f("shipments_courier_id_fkey")),
        sa.ForeignKeyConstraint(["handover_id"], ["handovers.id"], name=op.f("shipments_handover_id_fkey")),
        sa.ForeignKeyConstraint(["order_id"], ["orders.id"], name=op.f("shipments_order_id_fkey")),
        sa.ForeignKeyConstraint(["settlement_id"], ["settlements.id"], name=op.f("shipments_settlement_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("shipments_pkey")),
    )
    op.create_index(
        "shipments_by_closing",
        "shipments",
        ["closed_at", "id"],
        unique=False,
        postgresql_where=sa.text("closed_at IS NOT NULL"),
    )
    op.create_index(
        "shipments_by_tracking",
        "shipments",
        ["tracking_number"],
        unique=False,
        postgresql_where=sa.text("tracking_number <> ''"),
    )
    op.create_index("shipments_coming_back", "shipments", ["id"], unique=False, postgresql_where=sa.text("coming_back"))
    op.create_index(op.f("shipments_handover_id_idx"), "shipments", ["handover_id"], unique=False)
    op.create_index(
        "shipments_of_settlement",
        "shipments",
        ["settlement_id"],
        unique=False,
        postgresql_where=sa.text("settlement_id IS NOT NULL"),
    )
    op.create_index(
        "shipments_one_current",
        "shipments",
        ["order_id"],
        unique=True,
        postgresql_where=sa.text("state <> 'moved'"),
    )
    op.create_index(op.f("shipments_order_id_idx"), "shipments", ["order_id"], unique=False)
    op.create_index(
        "shipments_out",
        "shipments",
        ["courier_id", "id"],
        unique=False,
        postgresql_where=sa.text("state = 'out'"),
    )
    op.create_index(
        "shipments_unsettled",
        "shipments",
        ["courier_id", "id"],
        unique=False,
        postgresql_where=sa.text(
            "settlement_id IS NULL AND state IN ('delivered', 'partial', 'refused', 'taken_back')"
        ),
    )
    op.create_table(
        "cash_entries",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("courier_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("account", sa.String(), nullable=False),
        sa.Column("amount", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("balance", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("shipment_id", sa.BigInteger(), autoincrement=False, nullable=True),
        sa.Column("settlement_id", sa.BigInteger(), autoincrement=False, nullable=True),
        sa.Column("reverses", sa.BigInteger(), autoincrement=False, nullable=True),
        sa.Column("note", sa.String(), server_default=sa.text("''"), autoincrement=False, nullable=False),
        sa.Column("actor_kind", sa.String(), nullable=False),
        sa.Column("actor_id", sa.BigInteger(), autoincrement=False, nullable=True),
        sa.ForeignKeyConstraint(["courier_id"], ["couriers.id"], name=op.f("cash_entries_courier_id_fkey")),
        sa.ForeignKeyConstraint(["reverses"], ["cash_entries.id"], name=op.f("cash_entries_reverses_fkey")),
        sa.ForeignKeyConstraint(["settlement_id"], ["settlements.id"], name=op.f("cash_entries_settlement_id_fkey")),
        sa.ForeignKeyConstraint(["shipment_id"], ["shipments.id"], name=op.f("cash_entries_shipment_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("cash_entries_pkey")),
    )
    op.create_index("cash_entries_of_courier", "cash_entries", ["courier_id", "id"], unique=False)
    op.create_index(
        "cash_entries_of_settlement",
        "cash_entries",
        ["settlement_id"],
        unique=False,
        postgresql_where=sa.text("settlement_id IS NOT NULL"),
    )
    op.create_index(
        "cash_entries_of_shipment",
        "cash_entries",
        ["shipment_id"],
        unique=False,
        postgresql_where=sa.text("shipment_id IS NOT NULL"),
    )
    op.create_index(
        "cash_entries_reversed_once",
        "cash_entries",
        ["reverses"],
        unique=True,
        postgresql_where=sa.text("reverses IS NOT NULL"),
    )
