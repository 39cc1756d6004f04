function createBasketLine(product, variant, quantity) {
  return {
    product_id: product.product_id, name: product.name, image_url: product.images[0] ?? null,
    sku: variant.sku, options: variant.options, price: variant.price,
    quantity, limit: Math.min(variant.stock ?? Infinity, product.max_quantity),
  };
}

const toOrderItems = (lines) => lines.map(({ product_id, sku, quantity }) => ({ product_id, sku, quantity }));
const computeSubtotal = () => state.basket.reduce((total, line) => total + line.price * line.quantity, 0);

function setQuantity(changedLine, quantity) {
  const lines = state.basket.map((line) => (line === changedLine ? { ...line, quantity } : line));
  updateState({ basket: lines.filter((line) => line.quantity > 0), notice: null });
}

function renderStepper(line) {
  const { name, quantity } = line;
  const decrement = quantity > 1 ? ["minus", _("One fewer")] : ["bin", _("Remove {name}", { name })];
  return h(".stepper", { role: "group", "aria-label": name },
    renderIconButton(...decrement, () => setQuantity(line, quantity - 1)),
    h("output", `${quantity}`),
    renderIconButton("plus", _("One more"), () => setQuantity(line, quantity + 1), { disabled: quantity >= line.limit }));
}

function renderBasketScreen() {
  const screen = { title: _("Basket"), back: returnToSearch };
  if (!state.basket.length) {
    return {
      ...screen,
      body: renderMessage("bag", "", _("Your basket is empty")),
      footer: renderButton("primary", ...createBrowseAction()),
    };
  }
  return {
    ...screen,
    body: [
      h("ul.lines", state.basket.map((line) => h("li", { key: line.sku },
        renderImage(line.image_url),
        h("p", h("span.name", line.name), h("small", formatOptions(line.options)), h("b", formatMoney(line.price * line.quantity))),
        renderStepper(line)))),
      renderAmountRow(_("Goods"), formatMoney(computeSubtotal()), "total"),
      h("p.muted", _("Nothing is ordered yet. Delivery is added in the next step.")),
    ],
    footer: [renderButton("secondary", _("Add more"), returnToSearch), renderButton("primary", _("Check out"), openForm)],
  };
}
