// Benchmark baseline: one JSON-RPC endpoint on Express and node-postgres, with no SDK.
// It has no confirmation step, so an order is one call, and no variants, events, worker or request log.
import express from "express";
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL, max: 10 });
const QUOTA = Number(process.env.QUOTA);
const FEE = 30000;

class DomainError extends Error {}

async function search_products({ query, limit = 12 }) {
  const { rows } = await pool.query(
    `SELECT id, name, price, stock, count(*) OVER () AS total
     FROM products, plainto_tsquery('simple', $1) query WHERE words @@ query
     ORDER BY ts_rank(words, query) DESC, id LIMIT $2`,
    [query, limit],
  );
  const items = rows.map((row) => ({
    product_id: row.id,
    name: row.name,
    price: Number(row.price),
    in_stock: row.stock > 0,
    image_url: null,
    url: `https://shop.example/p/${row.id}`,
  }));
  const text = items.map((item) => `- ${item.name}: ${item.price} UZS (product_id ${item.product_id})`);
  return [text.join("\n"), { items, total: Number(rows[0]?.total ?? 0) }];
}

async function get_product({ product_id }) {
  const { rows } = await pool.query(
    "SELECT id, name, description, category, brand, price, stock FROM products WHERE id = $1",
    [product_id],
  );
  if (!rows.length) throw new DomainError("product_not_found");
  const product = { ...rows[0], delivery_fee: FEE, total_to_pay: Number(rows[0].price) + FEE };
  return [`${product.name}\n${product.description}\n${product.total_to_pay} UZS with delivery`, product];
}

async function place_order({ items, customer_name, phone, region }, ip) {
  if (!/^\+998(20|33|50|77|88|9[0-9])\d{7}$/.test(phone)) throw new DomainError("invalid_phone");
  const db = await pool.connect();
  try {
    await db.query("BEGIN");
    await db.query("SELECT pg_advisory_xact_lock(hashtext($1))", [phone]);
    const recentItems = await db.query(
      `SELECT DISTINCT product_id FROM orders JOIN order_items ON order_id = id
       WHERE phone = $1 AND status <> 'cancelled' AND created_at > now() - interval '24 hours'`,
      [phone],
    );
    const ordered = recentItems.rows.map((row) => row.product_id);
    if (items.some((item) => ordered.includes(item.product_id))) throw new DomainError("duplicate_order");
    if (ordered.length + items.length > 3) throw new DomainError("too_many_products");

    const lines = [];
    for (const { product_id, quantity = 1 } of items.toSorted((a, b) => a.product_id.localeCompare(b.product_id))) {
      if (quantity > 5) throw new DomainError("invalid_argument");
      const { rows } = await db.query(
        "UPDATE products SET stock = stock - $2 WHERE id = $1 AND stock >= $2 RETURNING price",
        [product_id, quantity],
      );
      if (!rows.length) throw new DomainError("out_of_stock");
      lines.push([product_id, quantity, Number(rows[0].price)]);
    }
    const total = lines.reduce((sum, [, quantity, price]) => sum + quantity * price, FEE);
    if (total > 25e6) throw new DomainError("order_total_too_high");

    const { rows } = await db.query(
      "INSERT INTO orders (customer_name, phone, region, total) VALUES ($1, $2, $3, $4) RETURNING id",
      [customer_name, phone, region, total],
    );
    for (const line of lines) await db.query("INSERT INTO order_items VALUES ($1, $2, $3, $4)", [rows[0].id, ...line]);

    const hour = new Date().toISOString().slice(0, 13);
    const day = hour.slice(0, 10);
    const counters = await db.query(
      `INSERT INTO counters SELECT unnest($1::text[]), 1
       ON CONFLICT (key) DO UPDATE SET used = counters.used + 1 RETURNING used`,
      [[`${ip} ${hour}`, `${ip.replace(/\.\d+$/, "")} ${day}`, day]],
    );
    if (counters.rows.some((row) => row.used > QUOTA)) throw new DomainError("rate_limited");
    await db.query("COMMIT");
    return [`Order ${rows[0].id} is placed. Total: ${total} UZS.`, { order_id: rows[0].id, total_to_pay: total }];
  } catch (error) {
    await db.query("ROLLBACK");
    throw error;
  } finally {
    db.release();
  }
}

const tools = { search_products, get_product, place_order };
const app = express();
app.set("trust proxy", "loopback");
app.post("/mcp", express.json(), async (request, response) => {
  const { id, params } = request.body;
  let result;
  try {
    const [text, structuredContent] = await tools[params.name](params.arguments, request.ip);
    result = { content: [{ type: "text", text }], structuredContent };
  } catch (error) {
    if (!(error instanceof DomainError)) throw error;
    result = { content: [{ type: "text", text: error.message }], isError: true };
  }
  response.json({ jsonrpc: "2.0", id, result });
});
const server = app.listen(0, "127.0.0.1", () => console.log(server.address().port));
