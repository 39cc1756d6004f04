// The price, sort and category filters of the search screen.
const getSortLabels = () => ({
  relevance: _("Best match"),
  price_asc: _("Cheapest first"),
  price_desc: _("Most expensive first"),
  newest: _("Newest first"),
});

function toggleFilters() {
  const { min_price, max_price, sort = "relevance" } = buildSearchArguments();
  const draft = { min_price: formatThousands(min_price ?? ""), max_price: formatThousands(max_price ?? ""), sort };
  updateState({ filterDraft: state.filterDraft ? null : draft, errors: {} });
}

function applyFilters() {
  const draft = state.filterDraft;
  const [low, high] = [draft.min_price, draft.max_price].map(parseAmount);
  const validateAmount = (amount) => Number.isNaN(amount) && _("Type a number, like {amount}.", { amount: formatThousands(250000) });
  const errors = {
    min_price: validateAmount(low),
    max_price: validateAmount(high) || (high < low && _("This is below the lowest price.")),
  };
  if (errors.min_price || errors.max_price) return updateState({ errors });
  refineSearch({ query: state.queryInput.trim(), min_price: low, max_price: high, sort: draft.sort });
  findElement("[aria-expanded]").focus();
}

function renderFilterPanel() {
  const draft = state.filterDraft;
  return h(".filters", { onkeydown: createEnterHandler(applyFilters) },
    renderField(draft, "min_price", _("Price from"), { inputmode: "numeric", placeholder: "0" }),
    renderField(draft, "max_price", _("Price up to"), { inputmode: "numeric", placeholder: formatThousands(500000) }),
    renderField(draft, "sort", _("Sort"), { choices: Object.entries(getSortLabels()) }));
}

function renderFilterActions() {
  return [
    renderButton("secondary", _("Reset"), () => runSearch({ query: state.search.query || undefined })),
    renderButton("primary", _("Apply"), applyFilters),
  ];
}

function renderFilterChips() {
  const { min_price, max_price, sort, category } = state.pendingSearch ?? buildSearchArguments();
  const renderRemovableChip = (text, name) => renderButton("chip.checked", [text, renderIcon("close")],
    () => refineSearch({ [name]: null }), { "aria-label": _("Remove {name}", { name: text }) });
  const others = state.search.categories.filter((name) => name !== category);
  const chips = [
    min_price && renderRemovableChip(_("from {price}", { price: formatMoney(min_price) }), "min_price"),
    max_price && renderRemovableChip(_("up to {price}", { price: formatMoney(max_price) }), "max_price"),
    sort && renderRemovableChip(getSortLabels()[sort], "sort"),
    category && renderRemovableChip(category, "category"),
    others.map((name) => renderButton("chip", name, () => refineSearch({ category: name }))),
  ].flat().filter(Boolean);
  return chips.length > 0 && h(".scroll-row.chips", { key: category, role: "group", "aria-label": _("Filters") }, chips);
}
