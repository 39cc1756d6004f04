// The screens after confirmation: the placed order and its status timeline.
function showPlaced(order) {
  navigateTo(order.test ? "test_order" : "done", { order, basket: [], checkoutId: null, review: null, token: null, confirmation: null });
}

function showStatus(status) {
  if (status.order_id) return navigateTo("status", { order: { ...(state.order?.order_id === status.order_id && state.order), ...status } });
  const openReview = () => loadResult("prepare_order", { checkout_id: status.checkout_id });
  showErrorScreen(_("Nothing is ordered yet"), status.status_text, [[_("Review the order"), openReview], createBrowseAction()]);
}

const buildStatusArguments = ({ checkout_id, order_id }) =>
  (checkout_id ? { checkout_id } : { order_id, phone_last4: startup.args?.phone_last4 });

const trackOrder = () => loadResult("get_order_status", buildStatusArguments(state.order));

function renderPlacedScreen() {
  const { order } = state;
  return {
    title: state.shopName ?? _("Order"),
    body: [
      order.test ? renderMessage("flask", "warning", _("Test order")) : renderMessage("check", "success", _("Your order is placed")),
      h(".order-summary", renderAmountRow(_("Order number"), order.order_id, "number"),
        renderAmountRow(_("To pay in cash"), formatMoney(order.total_to_pay))),
      order.test
        ? renderInfoRow("flask", _("This is a test: nobody will call and nothing will be delivered."))
        : [renderInfoRow("phone", order.status_text), renderPaymentTerms()],
    ],
    footer: [renderButton("secondary", _("Keep shopping"), returnToSearch), renderButton("primary", _("Track the order"), trackOrder)],
  };
}

function renderStatusScreen() {
  const { order } = state;
  const currentStep = order.timeline.filter((step) => step.done).pop();
  const isTerminated = (step) => step.status === "cancelled" || step.status === "returned";
  return {
    title: `${order.test ? _("Test order") : _("Order")} ${order.order_id}`,
    body: [
      h("p.order-summary", { role: "status" }, order.status_text),
      h("ol.timeline", order.timeline.map((step) => h("li",
        { class: isTerminated(step) ? "terminated" : step.done && "completed", "aria-current": step === currentStep ? "step" : null },
        h("span.dot", step.done && renderIcon(isTerminated(step) ? "close" : "check")),
        h("p", step.text, step.at && h("small", formatTime(step.at)))))),
      !isTerminated(order) &&
        renderAmountRow(order.status === "delivered" ? _("Total") : _("To pay in cash"), formatMoney(order.total_to_pay), "total"),
    ],
    footer: [
      order.tracking_url
        ? renderButton("secondary", _("Order page"), () => openLink(order.tracking_url))
        : renderButton("secondary", _("Keep shopping"), returnToSearch),
      renderButton("primary", _("Refresh"), trackOrder, { disabled: state.busy }),
    ],
  };
}
