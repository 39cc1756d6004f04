// The model context: each state change publishes a complete snapshot that replaces the previous one.
// Its fields are an allowlist, which excludes the confirmation token and the shopper's personal data.
const MAX_SNAPSHOT_ITEM_COUNT = 48;
let revision = 0;
let lastPublished = "";
let lastSaved = "";

const toSnapshotItem = ({ product_id, name }) => ({ product_id, label: name.slice(0, 48) });

function buildSnapshot() {
  const { screen, search, pendingSearch, product, review, order } = state;
  const results = screen === "search" && !pendingSearch ? search : null;
  const visible = results?.items.slice(-MAX_SNAPSHOT_ITEM_COUNT) ?? (screen === "product" ? [product] : []);
  return {
    screen,
    filters: pendingSearch ?? (search && buildSearchArguments()),
    pending: Boolean(pendingSearch) || screen === "loading",
    count: results?.total ?? null,
    visible: visible.map((item) => ({ ...toSnapshotItem(item), price: item.price })),
    selected: state.selection.map(toSnapshotItem),
    chosen_sku: screen === "product" ? state.sku : null,
    basket: {
      status: "not ordered",
      items: state.basket.map((line) => ({ ...toSnapshotItem(line), sku: line.sku, quantity: line.quantity })),
    },
    checkout: screen === "review" ? { checkout_id: review.checkout_id, total_to_pay: review.total_to_pay } : null,
    order: order && { order_id: order.order_id, status: order.status, test: order.test, checkout_id: order.checkout_id },
    note: buildSnapshotNote(),
  };
}

function buildSnapshotNote() {
  const { screen, pendingSearch, selection, basket, confirmation, order, checkoutId } = state;
  return [
    pendingSearch && "A search is pending: its results are not known yet.",
    screen === "problem" && "The shopper sees an error.",
    selection.length ? "The shopper selected products to ask about." : "Nothing is selected.",
    confirmation
      ? `The shopper is confirming; the outcome is not known yet. Call get_order_status with checkout_id ${checkoutId} before anything else.`
      : basket.length && "The basket is not ordered. Only the shopper's own tap places an order.",
    order && `${order.test ? "Test order" : "Order"} ${order.order_id} was placed: do not place this order again.`,
  ].filter(Boolean).join(" ");
}

// The state to restore after a reload. Personal data stays on the server, referenced by checkoutId.
function buildPersistedState() {
  const { screen, selection, basket, language, languageChosen, order } = state;
  return {
    screen, selection, basket, language, languageChosen, revision,
    shopName: state.shopName,
    search: state.search && buildSearchArguments(),
    productId: state.product?.product_id ?? null,
    checkoutId: state.checkoutId,
    orderCheckoutId: order?.checkout_id ?? null,
  };
}

function publishState() {
  if (!startup.isConnected || (state.screen === "loading" && !state.pendingSearch)) return;
  const current = JSON.stringify(buildSnapshot());
  if (current !== lastPublished) {
    lastPublished = current;
    const sentRevision = ++revision;
    const data = { revision, ...JSON.parse(current) };
    const createSettleHandler = (publishFailed) => () => sentRevision === revision && updateState({ publishFailed });
    // Some hosts pass only the text to the model, and some only the structured content.
    const text = `The shop's view now shows (replaces earlier snapshots): ${JSON.stringify(data)}`;
    applyTimeout(host.updateModelContext(text, data)).then(createSettleHandler(false), createSettleHandler(true));
  }
  const serializedState = JSON.stringify(buildPersistedState());
  if (serializedState !== lastSaved && !["loading", "problem"].includes(state.screen)) {
    lastSaved = serializedState;
    // Persistence is best effort: without it, a reload starts from the assistant's tool call.
    host.saveState(JSON.parse(serializedState)).catch(() => {});
  }
}

function retryPublish() {
  lastPublished = "";
  publishState();
}
