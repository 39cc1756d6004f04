// Components that several screens share. document.py injects ICONS from icons.json.
const failedImageUrls = new Set();

const renderIcon = (name) => h("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, h("path", { d: ICONS[name] }));

// `classes` is dot-separated. aria-disabled replaces the disabled attribute, so that the button keeps keyboard focus.
function renderButton(classes, label, action, { disabled, ...props } = {}) {
  const onclick = disabled ? null : () => action();
  return h(`button.${classes}`, { type: "button", "aria-disabled": disabled || null, onclick, ...props }, label);
}

function renderIconButton(name, label, action, props) {
  return renderButton("icon-button", renderIcon(name), action, { "aria-label": label, title: label, ...props });
}

// Falls back to an icon if `url` is missing or fails to load, as when the host's CSP blocks it.
function renderImage(url, alt = "") {
  const onerror = () => {
    failedImageUrls.add(url);
    updateState();
  };
  const isUsable = url && !failedImageUrls.has(url);
  return h("span.image", isUsable ? h("img", { key: url, loading: "lazy", src: url, alt, onerror }) : renderIcon("bag"));
}

function renderPrice({ price, old_price, price_varies }) {
  return h("span.price",
    h("b", price_varies ? _("from {price}", { price: formatMoney(price) }) : formatMoney(price)),
    old_price > price && h("s", h("span.visually-hidden", _("Old price")), formatThousands(old_price)));
}

function renderDiscount({ price, old_price }) {
  const percent = Math.floor(100 - (100 * price) / old_price);
  return percent > 0 && h("span.badge.sale", `−${percent}%`);
}

// A sandboxed iframe without allow-forms never fires "submit", so the Enter key is handled directly.
function createEnterHandler(action) {
  return (event) => event.key === "Enter" && event.target.tagName === "INPUT" && !event.isComposing && action();
}

// A labelled input bound to values[name], or a select if `choices` ([value, text] pairs) is set.
function renderField(values, name, label, { choices, ...props } = {}) {
  const error = state.errors[name];
  const oninput = (event) => {
    values[name] = event.target.value;
    updateState({ errors: { ...state.errors, [name]: null } });
  };
  const errorProps = error && { "aria-invalid": true, "aria-describedby": `${name}-error` };
  const options = (choices ?? []).map(([value, text]) => h("option", { value }, text));
  return h(".field",
    h("label", { for: name }, label),
    h(choices ? "select" : "input", { id: name, value: values[name], oninput, ...errorProps, ...props }, options),
    error && h("p.error", { id: `${name}-error`, role: "alert" }, error));
}

const renderInfoRow = (name, ...text) => h("p.info-row", renderIcon(name), h("span", text));
const renderAmountRow = (label, value, classes = "") => h("p.amount-row", { class: classes }, h("span", label), h("b", value));
const formatDelivery = (fee) => (fee ? `${_("Delivery")}: ${formatMoney(fee)}` : _("Free delivery"));
const renderDeliveryInfo = (fee, days) => renderInfoRow("truck", `${formatDelivery(fee)} · ${formatDays(days)}`);
const renderPaymentTerms = () => renderInfoRow("shield", _("Pay cash on delivery. You can inspect the goods and refuse at the door."));

function renderMessage(name, severity, title, ...rest) {
  return h(".message", h("span.status-icon", { class: severity }, renderIcon(name)), h("h2", title), rest);
}
