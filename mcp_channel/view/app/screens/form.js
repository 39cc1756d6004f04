const FIELD_BY_ERROR_CODE = {
  invalid_phone: "phone", unknown_region: "region", ambiguous_region: "region", region_not_served: "region",
};

const getErrorField = ({ code, field }) => FIELD_BY_ERROR_CODE[code] ?? (field in state.details ? field : null);

function mergeDetails(source) {
  for (const name of Object.keys(state.details)) state.details[name] = String(source[name] ?? state.details[name]);
}

function openForm() {
  navigateTo("form", { errors: {} });
  loadRegions();
}

// On failure, the region field becomes a text input: the server also accepts region names.
function loadRegions() {
  callTool("store_info", {}).then(
    ([store]) => updateState({ regions: store.regions, freeDeliveryFrom: store.free_delivery_from }),
    () => updateState({ regions: state.regions ?? [] }),
  );
}

// Returns the item's product and its variant, which is undefined if the shopper has yet to choose one.
async function fetchOrderItem({ product_id, sku }) {
  const [product] = await callTool("get_product", { product_id });
  const findVariant = ({ variants }) => variants.find((variant) => variant.sku === sku);
  let variant = product.variant_count === 1 ? product.variants[0] : findVariant(product);
  if (!variant && sku && hasPartialVariants(product)) {
    const [page] = await callTool("get_product", { product_id, variant_query: sku });
    variant = findVariant(page);
  }
  return { product, variant };
}

// Opens the form with the assistant's place_order `args`, and fetches their products to fill the basket.
async function prefillForm(args, onComplete) {
  mergeDetails(args);
  const startedId = ++navigationId;
  try {
    const items = args.items ?? [];
    const responses = await Promise.all(items.map(fetchOrderItem));
    if (startedId !== navigationId) return;
    const lines = responses.map(({ product, variant }, index) => variant && createBasketLine(product, variant, items[index].quantity ?? 1));
    updateState({ basket: lines.filter(Boolean) });
    if (lines.includes(undefined)) return showProduct(responses[lines.indexOf(undefined)].product);
    if (!lines.length) return returnToSearch();
    openForm();
    onComplete();
  } catch (failure) {
    if (startedId === navigationId) showFailure(failure, () => prefillForm(args, onComplete));
  }
}

function showFieldErrors(errors) {
  updateState({ errors });
  queueMicrotask(() => document.hasFocus() && findElement("[aria-invalid]")?.focus());
}

// A field error is shown at its field, and a product error as a notice on the basket screen.
function showDomainError(failure) {
  const name = getErrorField(failure);
  if (name) {
    if (state.screen !== "form") openForm();
    return showFieldErrors({ [name]: failure.message });
  }
  if (failure.product_id) navigateTo("basket");
  showWarning(failure.message);
}

const getSelectedRegion = () => state.regions?.find((region) => region.code === state.details.region);

function submitForm() {
  const { details, regions, basket, checkoutId } = state;
  const errors = {
    customer_name: !details.customer_name.trim() && _("Enter your name."),
    phone: !details.phone.trim() && _("Enter your phone number."),
    region: !(regions?.length ? getSelectedRegion() : details.region.trim()) && _("Choose your region."),
  };
  showFieldErrors(errors);
  if (Object.values(errors).some(Boolean) || state.busy) return;
  loadResult("prepare_order", { ...details, items: toOrderItems(basket), checkout_id: checkoutId ?? undefined }, showResult, (failure) => {
    if (!checkoutId || !isCheckoutPurged(failure)) return showDomainError(failure);
    updateState({ checkoutId: null });
    submitForm();
  });
}

function renderFormScreen() {
  const { details, regions, freeDeliveryFrom } = state;
  const region = getSelectedRegion();
  const choices = regions?.length === 0 ? null : [["", _("Choose…")], ...(regions ?? []).map(({ code, name }) => [code, name])];
  return {
    title: _("Delivery details"),
    back: () => navigateTo("basket"),
    body: [
      h(".fields", { onkeydown: createEnterHandler(submitForm) },
        renderField(details, "customer_name", _("Your name"), { autocomplete: "name", required: true }),
        renderField(details, "phone", _("Phone"), { type: "tel", autocomplete: "tel", required: true, placeholder: "+998 90 123 45 67" }),
        renderField(details, "region", _("Region"), { choices, required: true, value: choices && !region ? "" : details.region }),
        renderField(details, "address", _("Address (optional)"), { autocomplete: "street-address", placeholder: _("District, street, landmark") }),
        (isFullscreen() || state.review?.note) && renderField(details, "note", _("Note (optional)"))),
      region
        ? renderDeliveryInfo(freeDeliveryFrom && computeSubtotal() >= freeDeliveryFrom ? 0 : region.fee, region.days)
        : renderInfoRow("phone", _("An operator will call you to confirm.")),
    ],
    footer: renderButton("primary", _("Review the order"), submitForm, { disabled: state.busy }),
  };
}
