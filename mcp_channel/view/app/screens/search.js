const MAX_SELECTED_COUNT = 8;

// Returns the arguments of the displayed search merged with `changes`, without empty or default values.
function buildSearchArguments(changes) {
  const { query, filters } = state.search ?? {};
  const entries = Object.entries({ query, ...filters, ...changes });
  return Object.fromEntries(entries.filter(([name, value]) => value && !(name === "sort" && value === "relevance")));
}

function runSearch(args, onFailure) {
  loadResult("search_products", args ?? {}, showResult, onFailure);
  updateState({ pendingSearch: args ?? {}, filterDraft: null });
}

const refineSearch = (changes) => runSearch(buildSearchArguments({ ...state.pendingSearch, ...changes }));

function showSearch(search) {
  // Preserve text that was entered while the request was in flight.
  const isTyping = document.activeElement?.id === "query";
  navigateTo("search", { search, queryInput: isTyping ? state.queryInput : search.query ?? "" });
}

const returnToSearch = () => (state.search ? navigateTo("search") : runSearch({}));

function loadNextPage() {
  const { search } = state;
  loadResult("search_products", { ...buildSearchArguments(), cursor: search.next_cursor }, (page) => {
    const loadedIds = new Set(search.items.map((item) => item.product_id));
    const items = [...search.items, ...page.items.filter((item) => !loadedIds.has(item.product_id))];
    updateState({ search: { ...search, items, next_cursor: page.next_cursor } });
    queueMicrotask(() => document.querySelectorAll(".card .card-link")[loadedIds.size]?.focus());
  });
}

const isSelected = (item) => state.selection.some((selected) => selected.product_id === item.product_id);

function toggleSelected({ product_id, name }) {
  const others = state.selection.filter((selected) => selected.product_id !== product_id);
  if (others.length >= MAX_SELECTED_COUNT) return showWarning(_("You can select up to {count} products.", { count: MAX_SELECTED_COUNT }));
  updateState({ notice: null, selection: others.length < state.selection.length ? others : [...others, { product_id, name }] });
}

// The message includes the product names and ids, because a host may not pass the snapshot to its model.
function askAboutProducts(products) {
  const names = products.map((item) => `${item.name} (${item.product_id})`).join("; ");
  sendChatMessage(products.length > 1 ? _("Help me choose between: {names}", { names }) : _("Tell me more about {names}", { names }));
}

function renderCard(item) {
  const selected = isSelected(item);
  return h("li.card", { key: item.product_id, class: [selected && "selected", !item.in_stock && "sold-out"].filter(Boolean).join(" ") },
    renderButton("card-link", [
      renderImage(item.image_url),
      renderPrice(item),
      h("span.name", item.name),
      item.in_stock ? renderDiscount(item) : h("span.badge", _("Sold out")),
    ], () => openProduct(item.product_id)),
    renderButton("select-toggle", h("span", renderIcon(selected ? "check" : "chat")), () => toggleSelected(item), {
      "aria-pressed": selected,
      "aria-label": _("Select {name}", { name: item.name }),
      title: _("Select to ask the assistant"),
    }));
}

function renderResults() {
  const { search, pendingSearch } = state;
  if (pendingSearch) return renderSkeletonCards();
  if (!search.items.length) {
    return renderMessage("search", "", _("Nothing found"), h("p", _("Try other words or fewer filters.")),
      renderButton("secondary", _("Show all products"), () => runSearch({})));
  }
  return h("ul.cards", { key: JSON.stringify(buildSearchArguments()), class: !search.items.some((item) => item.image_url) && "no-images" },
    search.items.map(renderCard),
    search.next_cursor && h("li.card", renderButton("load-more", [renderIcon("plus"), _("Show more")], loadNextPage, { disabled: state.busy })));
}

function renderSearchBar() {
  const submitQuery = () => refineSearch({ query: state.queryInput.trim() });
  return h(".search-bar", { role: "search", onkeydown: createEnterHandler(submitQuery) },
    h(".search-box",
      h("input", {
        id: "query", type: "search", enterkeyhint: "search", maxlength: 200, autocomplete: "off",
        placeholder: _("Search the shop"), "aria-label": _("Search the shop"), value: state.queryInput,
        oninput: (event) => updateState({ queryInput: event.target.value }),
      }),
      renderIconButton("search", _("Search"), submitQuery)),
    renderIconButton("filter", _("Filters"), toggleFilters, { "aria-expanded": Boolean(state.filterDraft), class: "filled" }));
}

function renderSearchFooter() {
  const { selection, search, pendingSearch } = state;
  if (selection.length) {
    return h(".selection",
      renderIconButton("close", _("Clear the selection"), () => updateState({ selection: [], notice: null })),
      h("p", { role: "status" },
        h("b", _("Selected: {count}", { count: selection.length })),
        h("small", selection.map((item) => item.name).join(", "))),
      renderButton("primary", [renderIcon("chat"), _("Ask")], () => askAboutProducts(selection)));
  }
  const createScrollHandler = (pages) => () => findElement(".cards")?.scrollBy({ left: pages * findElement(".cards").clientWidth * 0.8 });
  const corrected = search.corrected_query && _("Showing results for “{query}”", { query: search.corrected_query });
  return [
    h("p.result-count", { role: "status" },
      h("b", pendingSearch ? _("Searching…") : _("Found: {count}", { count: formatThousands(search.total) })),
      search.total > 0 && h("small", corrected || _("Pay cash on delivery"))),
    search.items.length > 1 && h(".arrows",
      renderIconButton("back", _("Scroll back"), createScrollHandler(-1), { class: "filled" }),
      renderIconButton("next", _("Scroll on"), createScrollHandler(1), { class: "filled" })),
  ];
}

function renderSearchScreen() {
  return {
    title: getShopName(),
    body: [renderSearchBar(), state.filterDraft ? renderFilterPanel() : [renderFilterChips(), renderResults()]],
    footer: state.filterDraft ? renderFilterActions() : renderSearchFooter(),
  };
}
