// Closed-loop load generator: one keep-alive loopback connection for each simulated shopper.
// Reads one round's plan from stdin and prints the measurements. Any error response aborts the run.
import { readFileSync } from "node:fs";
import { connect } from "node:net";

const plan = JSON.parse(readFileSync(0, "utf8"));
const PROTOCOL_VERSION = "2026-07-28";
const META = {
  "io.modelcontextprotocol/protocolVersion": PROTOCOL_VERSION,
  "io.modelcontextprotocol/clientCapabilities": {},
};
const used = { queries: 0, products: 0 };
const takeNext = (list) => plan[list][used[list]++ % plan[list].length];
let requests = 0;
let orders = 0;

function createShopper() {
  const socket = connect(plan.port, "127.0.0.1").setNoDelay();
  let received = Buffer.alloc(0);
  let resolveResponse;
  socket.on("data", (chunk) => {
    received = received.length ? Buffer.concat([received, chunk]) : chunk;
    const start = received.indexOf("\r\n\r\n") + 4;
    if (start < 4) return;
    const head = received.latin1Slice(0, start);
    if (received.length < start + Number(/content-length: (\d+)/i.exec(head)[1])) return;
    const body = received.latin1Slice(start);
    if (!head.startsWith("HTTP/1.1 200") || !body.includes('"structuredContent"') || body.includes('"isError":true')) {
      throw new Error(head + body);
    }
    received = Buffer.alloc(0);
    resolveResponse(body);
  });

  function callTool(name, args, ip) {
    // A small catalog has few distinct requests, so a unique clientInfo prevents response cache hits.
    const client = plan.distinct && { "io.modelcontextprotocol/clientInfo": { name: "load", version: `${plan.firstPhone}.${requests}` } };
    const params = { name, arguments: args, ...((plan.modern || client) && { _meta: { ...(plan.modern && META), ...client } }) };
    const body = JSON.stringify({ jsonrpc: "2.0", id: ++requests, method: "tools/call", params });
    const protocolHeaders = plan.modern ? `${PROTOCOL_VERSION}\r\nmcp-method: tools/call\r\nmcp-name: ${name}` : "2025-11-25";
    socket.write(
      `POST /mcp HTTP/1.1\r\nhost: 127.0.0.1:${plan.port}\r\ncontent-type: application/json\r\n` +
        `accept: application/json, text/event-stream\r\nx-forwarded-for: ${ip}\r\n` +
        `mcp-protocol-version: ${protocolHeaders}\r\ncontent-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`,
    );
    return new Promise((resolve) => (resolveResponse = resolve));
  }

  const search = (ip) => callTool("search_products", { query: takeNext("queries") }, ip);
  let lastProductId;
  const product = (ip) => callTool("get_product", { product_id: (lastProductId = takeNext("products")) }, ip);
  async function order(ip) {
    const items = [{ product_id: lastProductId ?? takeNext("products") }];
    const args = { items, customer_name: "Dilnoza", phone: `+${plan.firstPhone + orders++}`, region: "UZ-SA" };
    if (plan.twoSteps) {
      args.confirmation_token = /confirmationToken":"([^"]+)/.exec(await callTool("prepare_order", args, ip))[1];
    }
    const placed = await callTool("place_order", { ...args, customer_confirmed: true }, ip);
    if (!placed.includes('"order_id"')) throw new Error(placed);
  }
  return { socket, steps: { search, product, order } };
}

const latencies = [];
const startedAt = performance.now();
const cpuAtStart = process.cpuUsage();
await Promise.all(
  Array.from({ length: plan.connections }, async () => {
    const { socket, steps } = createShopper();
    while (performance.now() - startedAt < plan.seconds * 1000) {
      const ip = `198.18.${requests % 251}.${requests % 13}`; // X-Forwarded-For only; the RFC 2544 benchmark range
      const started = performance.now();
      for (const step of plan.steps) await steps[step](ip);
      latencies.push(performance.now() - started);
    }
    socket.end();
  }),
);
const { user, system } = process.cpuUsage(cpuAtStart);
const seconds = (performance.now() - startedAt) / 1000;
console.log(JSON.stringify({ latencies, seconds, cpu: (user + system) / 1e6, used, orders }));
