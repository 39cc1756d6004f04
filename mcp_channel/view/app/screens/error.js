// The loading and error screens. An error screen always has the cause and at least one action.
const createBrowseAction = () => [_("Browse the shop"), returnToSearch];

const showErrorScreen = (title, text, actions) => navigateTo("problem", { errorScreen: { title, text, actions } });

function showFailure(failure, retry) {
  const { isDomainError, code, product_id: productId } = failure;
  const isTransient = !isDomainError || code === "unavailable" || code === "rate_limited";
  showErrorScreen(isDomainError ? _("That did not work") : _("Could not reach the shop"), failure.message, [
    isTransient && [_("Try again"), retry],
    productId && code !== "product_not_found" && [_("Open the product"), () => openProduct(productId)],
    createBrowseAction(),
  ].filter(Boolean));
}

const getShopName = () => state.shopName ?? _("Shop");

function renderErrorScreen() {
  const { title, text, actions } = state.errorScreen;
  return {
    title: getShopName(),
    body: renderMessage("alert", "warning", title, h("p", { role: "alert" }, text)),
    footer: actions.map(([label, action], index) => renderButton(index ? "secondary" : "primary", label, action)),
  };
}

function renderSkeletonCards() {
  return h(".cards.skeleton", { key: "skeleton", role: "status" },
    h("span.visually-hidden", _("Loading…")),
    [1, 2, 3, 4, 5].map(() => h(".card", h("span.image"), h("i"), h("i"))));
}

function renderLoadingScreen() {
  return { title: _("Loading…"), body: renderSkeletonCards() };
}
