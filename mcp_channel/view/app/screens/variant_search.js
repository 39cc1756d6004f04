// The variant picker for a product whose variants come in pages: filters, then a tile for each loaded match.
const hasPartialVariants = (product) => Boolean(product.options);

// Splits a variant_query into the values that the selects show and the remaining free text.
function parseVariantQuery({ variant_query: query, options }) {
  const filter = { selected: {}, text: "" };
  for (const part of query.split(/\s*;\s*/).filter(Boolean)) {
    const option = options.filter(hasAllValues).find(({ name, values }) => values.some((value) => part === `${name}: ${value}`));
    if (option) filter.selected[option.name] = part.slice(option.name.length + 2);
    else filter.text += (filter.text && "; ") + part;
  }
  return filter;
}

const hasAllValues = (option) => option.values.length === option.value_count;

function getInitialVariantState(product) {
  if (!hasPartialVariants(product)) return deriveSelection(product, product.variants.find(isInStock) ?? product.variants[0]);
  const sku = product.matching_variant_count === 1 ? product.variants[0]?.sku : null;
  return { selectedOptions: {}, sku: sku ?? null, variantFilter: parseVariantQuery(product) };
}

function loadVariants(args, onSuccess, onFailure = (failure) => showWarning(failure.message)) {
  const { product_id, region } = state.product;
  loadResult("get_product", { product_id, region: region ?? undefined, ...args }, onSuccess, onFailure);
}

// The chosen variant is cleared at once, so that it cannot be ordered under filters that exclude it.
function applyVariantFilter(selectedChanges = {}) {
  const { text } = state.variantFilter;
  const selected = { ...state.variantFilter.selected, ...selectedChanges };
  const parts = Object.entries(selected).filter(([, value]) => value).map(([name, value]) => `${name}: ${value}`);
  updateState({ variantFilter: { selected, text }, sku: null, notice: null });
  loadVariants(
    { variant_query: [...parts, text.trim()].filter(Boolean).join("; ") },
    (product) => updateState({ product, ...getInitialVariantState(product) }),
    (failure) => {
      updateState({ variantFilter: parseVariantQuery(state.product) });
      showWarning(failure.message);
    });
}

function loadNextVariantPage() {
  const { variant_query, next_variant_offset, variants } = state.product;
  const loadedSkus = new Set(variants.map(({ sku }) => sku));
  loadVariants({ variant_query, variant_offset: next_variant_offset }, (page) => {
    const newVariants = page.variants.filter(({ sku }) => !loadedSkus.has(sku));
    updateState({ product: { ...page, variants: [...variants, ...newVariants] }, notice: null });
  });
}

function renderOptionSelect({ name, values }) {
  const selected = state.variantFilter.selected[name] ?? "";
  const onchange = ({ target }) => applyVariantFilter({ [name]: target.value });
  return h(".field", h("select", { "aria-label": formatOptionLabel(name), value: selected, onchange },
    h("option", { value: "" }, formatOptionLabel(name)), values.map((value) => h("option", { value }, value))));
}

function renderVariantSearch() {
  const { product, variantFilter, busy } = state;
  const oninput = ({ target }) => updateState({ variantFilter: { ...state.variantFilter, text: target.value } });
  const label = _("Find a variant");
  return [
    h(".scroll-row.variant-filters",
      product.options.filter(hasAllValues).map(renderOptionSelect),
      h(".search-box", { onkeydown: createEnterHandler(applyVariantFilter) },
        h("input", {
          type: "search", enterkeyhint: "search", maxlength: 200, autocomplete: "off",
          placeholder: label, "aria-label": label, value: variantFilter.text, oninput,
        }),
        renderIconButton("search", _("Search"), applyVariantFilter))),
    h(".option", { key: product.variant_query },
      h("small", { role: "status" }, _("Matching variants: {count}", { count: formatThousands(product.matching_variant_count) })),
      h(".scroll-row",
        product.variants.map((variant) => renderVariantTile(variant, {})),
        product.next_variant_offset !== null && renderButton("link", _("Show more"), loadNextVariantPage, { disabled: busy }))),
  ];
}
