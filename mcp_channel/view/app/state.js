const state = {
  screen: "loading",
  language: "en",
  languageChosen: false, // set by the language selector, which overrides the host and tool results
  shopName: null, // from the first tool result that has it
  hostContext: {}, // theme, dimensions and display mode
  busy: false,
  notice: null, // {text, severity}
  errorScreen: null, // {title, text, actions}
  publishFailed: false, // the last model context update failed

  search: null, // the last search_products result, with the items of all loaded pages
  pendingSearch: null,
  queryInput: "",
  filterDraft: null, // the values in the filter panel while it is open
  selection: [], // {product_id, name}

  product: null,
  selectedOptions: {}, // option name to value
  sku: null,
  variantFilter: { selected: {}, text: "" }, // for a product whose variants come in pages
  slideIndex: 0,
  descriptionOpen: false,

  basket: [], // {product_id, sku, name, options, price, image_url, quantity, limit}
  details: { customer_name: "", phone: "", region: "", address: "", note: "" },
  errors: {},
  regions: null,
  freeDeliveryFrom: null,

  checkoutId: null,
  review: null,
  token: null,
  confirmation: null, // "sent", "unknown" (no response arrived) or "on_site" (through confirm_url)
  order: null, // the last placed or fetched order
};

// Incremented by every navigation and load. A response is applied only if this is unchanged since its request.
let navigationId = 0;
let renderQueued = false;

function updateState(changes) {
  Object.assign(state, changes);
  if (renderQueued) return;
  renderQueued = true;
  queueMicrotask(() => {
    renderQueued = false;
    renderApp();
    publishState();
  });
}

function navigateTo(screen, changes) {
  navigationId += 1;
  // A confirmation request that is still in flight may place the order.
  const confirmation = state.confirmation === "sent" ? "unknown" : state.confirmation;
  updateState({ screen, busy: false, notice: null, pendingSearch: null, confirmation, ...changes });
}

const showWarning = (text) => updateState({ notice: { text, severity: "warning" } });
