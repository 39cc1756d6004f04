// The variant picker: a row of chips for each option except the last, then a tile for each matching variant.
const LOW_STOCK_THRESHOLD = 5;

const isInStock = (variant) => variant.stock !== 0;
const getSelectedVariant = () => state.product.variants.find((variant) => variant.sku === state.sku);

// Returns the option names that filter the tiles, or none if the variants have different option names.
function listLeadingOptions({ variants }) {
  const names = Object.keys(variants[0]?.options ?? {});
  const getOptionSignature = (variant) => Object.keys(variant.options).sort().join();
  return variants.every((variant) => getOptionSignature(variant) === getOptionSignature(variants[0])) ? names.slice(0, -1) : [];
}

const filterVariants = (variants, selectedOptions) =>
  variants.filter((variant) => Object.entries(selectedOptions).every(([name, value]) => variant.options[name] === value));

function formatTileLabel(variant, selectedOptions) {
  const rest = Object.entries(variant.options).filter(([name]) => !(name in selectedOptions));
  return formatOptions(Object.fromEntries(rest)) || variant.sku;
}

// Selects the leading options of `variant`. A SKU is selected only if it is the sole tile or has `previousLabel`.
function deriveSelection(product, variant, previousLabel) {
  const selectedOptions = Object.fromEntries(listLeadingOptions(product).map((name) => [name, variant.options[name]]));
  const tiles = variant ? filterVariants(product.variants, selectedOptions) : [];
  const isPrevious = (tile) => isInStock(tile) && formatTileLabel(tile, selectedOptions) === previousLabel;
  const selectedTile = tiles.length === 1 ? tiles[0] : tiles.find(isPrevious);
  return { selectedOptions, sku: selectedTile?.sku ?? null };
}

function selectOption(name, value) {
  const { product, selectedOptions } = state;
  const selected = getSelectedVariant();
  const [variant] = [{ ...selectedOptions, [name]: value }, { [name]: value }].flatMap((options) => filterVariants(product.variants, options));
  updateState({ notice: null, ...deriveSelection(product, variant, selected && formatTileLabel(selected, selectedOptions)) });
}

function formatStock({ stock }) {
  if (stock === 0) return _("Sold out");
  return stock !== null && stock <= LOW_STOCK_THRESHOLD ? _("Only {count} left", { count: stock }) : _("In stock");
}

const getStockClass = ({ stock }) => (stock === 0 ? "empty" : stock !== null && stock <= LOW_STOCK_THRESHOLD ? "low" : "available");

function renderOptionRow(name, choices) {
  return h(".option", { role: "radiogroup", "aria-label": name }, h("small", name), h(".scroll-row", choices));
}

function renderRadio(classes, group, checked, onchange, available, ...label) {
  return h(`label.${classes}`, { class: checked ? "checked" : !available && "sold-out" },
    h("input", { type: "radio", name: group, checked, onchange }), label);
}

function renderVariantTile(variant, selectedOptions) {
  const select = () => updateState({ sku: variant.sku, notice: null, errors: {} });
  return renderRadio("tile", "variant", variant.sku === state.sku, select, isInStock(variant),
    h("b", renderSwatch(formatTileLabel(variant, selectedOptions)), formatTileLabel(variant, selectedOptions)), h("span", formatThousands(variant.price)),
    h("span.stock", { class: getStockClass(variant) }, formatStock(variant)));
}

function renderVariantPicker() {
  if (hasPartialVariants(state.product)) return renderVariantSearch();
  const { product: { variants }, selectedOptions } = state;
  if (variants.length < 2) return h("p.muted", formatOptions(variants[0]?.options));
  const rows = Object.keys(selectedOptions).map((name, row) => {
    const values = [...new Set(variants.map((variant) => variant.options[name]))];
    return renderOptionRow(formatOptionLabel(name, selectedOptions[name]), values.map((value) =>
      renderRadio("chip", `option-${row}`, selectedOptions[name] === value, () => selectOption(name, value),
        filterVariants(variants, { [name]: value }).some(isInStock), renderSwatch(value), value)));
  });
  const tiles = filterVariants(variants, selectedOptions).map((variant) => renderVariantTile(variant, selectedOptions));
  const lastName = Object.keys(variants[0].options).filter((name) => !(name in selectedOptions)).join(" · ");
  return [rows, renderOptionRow(formatOptionLabel(lastName, getSelectedVariant()?.options[lastName]), tiles)];
}
