// The checkout review screen and order confirmation.
const INITIAL_POLL_INTERVAL_MS = 2000;
const MAX_POLL_INTERVAL_MS = 15000;
let latestPollId = 0;

function showReview(review, token) {
  const previousTotal = state.screen === "review" && state.review.total_to_pay;
  const getLimit = (item) => state.basket.find((line) => line.sku === item.sku)?.limit;
  mergeDetails({ address: "", note: "", ...review, phone: formatPhone(review.phone) });
  navigateTo("review", {
    review, token,
    checkoutId: review.checkout_id,
    confirmation: null,
    basket: review.items.map((item) => ({ ...item, limit: getLimit(item) })),
  });
  if (previousTotal && previousTotal !== review.total_to_pay) {
    const totals = { old: formatMoney(previousTotal), new: formatMoney(review.total_to_pay) };
    showWarning(_("The total changed from {old} to {new}. Check it and confirm again.", totals));
  }
}

// Refetches the review with its confirmation token. If the host blocks tool calls, confirm_url still works.
function reloadReview(onComplete, args = { checkout_id: state.checkoutId }) {
  loadResult("prepare_order", args, (data, token) => {
    showResult(data, token);
    if (state.screen === "review") onComplete?.();
  }, (failure) => {
    if (args.checkout_id && isCheckoutPurged(failure)) return reloadReview(onComplete, buildReviewArguments());
    failure.isDomainError ? showDomainError(failure) : onComplete?.();
  });
}

// The server purges unconfirmed checkouts. buildReviewArguments() can recreate one from state.review.
const isCheckoutPurged = (failure) => failure.field === "checkout_id";

function buildReviewArguments() {
  const { items, customer_name, phone, region, address, note } = state.review;
  return { items: toOrderItems(items), customer_name, phone, region, address: address || undefined, note: note || undefined };
}

function confirmOrder() {
  const { review, token } = state;
  if (state.busy) return;
  if (!token) return Date.parse(review.expires_at) > Date.now() ? confirmOnSite() : reloadReview(confirmOnSite);
  updateState({ confirmation: "sent", notice: null });
  const confirmationArguments = { checkout_id: review.checkout_id, customer_confirmed: true, confirmation_token: token };
  loadResult("place_order", { ...buildReviewArguments(), ...confirmationArguments }, showResult, onConfirmationFailed);
}

function onConfirmationFailed(failure) {
  if (!failure.isDomainError || failure.code === "unavailable") {
    // A retry sends the same token, and place_order is idempotent for a token.
    updateState({ confirmation: "unknown" });
    pollCheckout();
    return showWarning(`${failure.message} ${_("Tap again: you will not get a second order.")}`);
  }
  updateState({ confirmation: null });
  if (failure.code !== "price_changed" && failure.code !== "confirmation_invalid") return showDomainError(failure);
  reloadReview(() => state.notice || showWarning(_("This review was out of date and has been renewed. Check it and confirm again.")));
}

function confirmOnSite() {
  updateState({ confirmation: "on_site", notice: { text: _("Confirm on the shop's page. The result will appear here."), severity: "info" } });
  openLink(state.review.confirm_url);
  pollCheckout();
}

// Polls with backoff until the checkout is ordered, expired or replaced. Navigation does not stop it.
async function pollCheckout() {
  const pollId = ++latestPollId;
  const { checkoutId } = state;
  const isCurrent = () => pollId === latestPollId && checkoutId === state.checkoutId;
  for (let delay = INITIAL_POLL_INTERVAL_MS; isCurrent(); delay = Math.min(delay * 1.1, MAX_POLL_INTERVAL_MS)) {
    await new Promise((resolve) => setTimeout(resolve, delay));
    const [status] = await callTool("get_order_status", { checkout_id: checkoutId }).catch((failure) => [failure]);
    if (!isCurrent()) return;
    if (status.order_id) return showPlaced(status);
    if (status.status === "expired" || isCheckoutPurged(status)) return updateState({ confirmation: null, notice: null });
  }
}

function renderReviewScreen() {
  const { review, confirmation, busy } = state;
  const isPlacing = confirmation === "sent";
  const renderEditButton = (label, action) => renderIconButton("edit", label, action, { disabled: isPlacing });
  return {
    title: _("Check your order"),
    back: openForm,
    body: [
      h("section",
        h("ul.lines.compact", review.items.map((item) => h("li",
          renderImage(item.image_url),
          h("p", h("span.name", item.name),
            h("small", [formatOptions(item.options), `${item.quantity}\xa0×\xa0${formatMoney(item.price)}`].filter(Boolean).join(" · ")))))),
        renderEditButton(_("Change the basket"), () => navigateTo("basket"))),
      h("section",
        h("p.recipient",
          h("b", review.customer_name), " · ", h("span.phone", formatPhone(review.phone)),
          h("small", [review.region_name, review.address].filter(Boolean).join(", ")),
          review.note && h("small", review.note)),
        renderEditButton(_("Change the delivery details"), openForm)),
      renderAmountRow(`${_("Delivery")} · ${formatDays(review.delivery_days)}`, formatFee(review.delivery_fee)),
    ],
    // The total and the terms are in the footer, so they are always visible with the confirmation button.
    footer: [
      renderAmountRow(_("To pay in cash"), formatMoney(review.total_to_pay), "total"),
      review.test ? renderInfoRow("flask", _("This is a test: nobody will call and nothing will be delivered.")) : renderPaymentTerms(),
      renderButton("primary.wide", isPlacing ? _("Placing the order…") : _("I confirm — place order"), null, {
        disabled: busy,
        // Ignore the second click of a double click that began on the previous screen.
        onclick: (event) => event.detail > 1 || confirmOrder(),
      }),
      h("p.terms", h("a", {
        href: review.terms_url,
        onclick: (event) => {
          event.preventDefault();
          openLink(review.terms_url);
        },
      }, _("By confirming you accept the shop's terms"))),
    ],
  };
}
