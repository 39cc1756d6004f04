// Startup: the host handshake, then the input and result of the assistant's tool call. Any of them may never arrive.
const REFETCH_AFTER_MS = 5000;
const startup = { isConnected: false, args: null, isAwaitingResult: true, navigationId: 0, language: null };

async function connectHost() {
  navigateTo("loading");
  let savedState;
  try {
    savedState = await applyTimeout(host.connect({ onHostContext, onToolInput, onToolResult, onToolCancelled }));
  } catch (failure) {
    return showErrorScreen(_("Could not connect to the chat app"), failure.message, [[_("Try again"), connectHost]]);
  }
  startup.isConnected = true;
  awaitToolResult();
  host.notifyReady();
  if (savedState?.screen) restoreState(savedState);
}

function awaitToolResult() {
  Object.assign(startup, { isAwaitingResult: true, navigationId });
  clearTimeout(startup.timeoutId);
  startup.timeoutId = setTimeout(() => {
    if (state.screen !== "loading") return;
    const isStillAwaited = startup.navigationId === navigationId;
    showFailure(createTimeoutError(), recoverResult);
    // The host may be waiting for the shopper to approve the call, so a late result is still accepted.
    if (isStillAwaited) startup.navigationId = navigationId;
  }, TIMEOUT_MS);
}

function onToolInput(args) {
  if (!registerPayload(args)) return;
  const isFirst = !startup.args;
  startup.args = args;
  applyLanguage(args.language);
  if (isFirst && startup.navigationId !== navigationId) return;
  navigateTo("loading", { pendingSearch: inferInitialTool() === "search_products" ? args : null });
  awaitToolResult();
  // After a reload, some hosts never send the result. Repeat the call unless it is place_order, which has side effects.
  const startedId = navigationId;
  setTimeout(() => startedId === navigationId && inferInitialTool() !== "place_order" && recoverResult(), REFETCH_AFTER_MS);
}

function onToolResult(result) {
  const data = result.structuredContent;
  const isNewResult = registerPayload(data) && data?.view && !callsInFlight;
  const shouldShow = startup.isAwaitingResult ? startup.navigationId === navigationId : isNewResult;
  startup.isAwaitingResult = false;
  if (!shouldShow) return;
  applyLanguage(data?.language);
  if (result.isError || data?.error) return showInitialFailure(parseFailure(result));
  if (!data?.view) return recoverResult(getResultText(result));
  showResult(data, null);
  // A review arrives without its token, and a review or an order replayed from an old conversation may be stale.
  if (data.checkout_id || data.language !== state.language) refreshScreen();
}

function onToolCancelled(reason) {
  if (!startup.isAwaitingResult || startup.navigationId !== navigationId) return;
  startup.isAwaitingResult = false;
  showErrorScreen(_("The request was cancelled"), reason, [[_("Try again"), recoverResult], createBrowseAction()]);
}

function applyLanguage(code) {
  if (!parseLanguage(code)) return;
  startup.language = code;
  if (!state.languageChosen) updateState({ language: parseLanguage(code) });
}

// toolInfo is optional in the host context. Without it, infer the tool from its arguments.
function inferInitialTool() {
  const args = startup.args ?? {};
  if (state.hostContext.toolInfo?.tool?.name) return state.hostContext.toolInfo.tool.name;
  if (args.items || args.confirmation_token) return "place_order";
  if (args.order_id || args.checkout_id) return "get_order_status";
  return args.product_id ? "get_product" : "search_products";
}

// Refetches a result that the host stripped or lost. place_order is never repeated: its checkout is read instead.
function recoverResult(resultText = "") {
  const args = startup.args ?? {};
  const tool = inferInitialTool();
  if (tool !== "place_order") return loadResult(tool, args);
  const checkoutId = args.checkout_id ?? resultText.match(/checkout_id\W+(\w+\.\w+)/)?.[1];
  if (checkoutId) return loadResult("prepare_order", { checkout_id: checkoutId });
  prefillForm(args, () => showWarning(_("If you have already confirmed this order, there is no need to order again.")));
}

function showInitialFailure(failure) {
  const args = startup.args ?? {};
  const name = getErrorField(failure);
  if (args.items && (name || failure.code === "variant_required")) {
    // An argument that the assistant omitted is shown as an empty field, not as an error.
    return prefillForm(args, () => args[name] && showDomainError(failure));
  }
  mergeDetails(args);
  showFailure(failure, recoverResult);
}

// Restores the persisted screen after a reload, and refetches its data.
function restoreState(savedState) {
  revision = savedState.revision ?? 0;
  const { selection = [], basket = [], checkoutId = null, languageChosen, screen } = savedState;
  applyLanguage(savedState.language);
  updateState({ selection, basket, checkoutId, languageChosen, shopName: savedState.shopName ?? state.shopName });
  const reopenScreen = () => {
    if (screen === "product") return openProduct(savedState.productId);
    if (screen === "search") return runSearch(savedState.search);
    if (screen === "review") return loadResult("prepare_order", { checkout_id: checkoutId });
    if (screen === "form") return openForm();
    if (screen === "basket") return navigateTo("basket");
    // Only the assistant's call has the phone digits for a lookup by order number, so wait for its result.
    if (startup.navigationId !== navigationId) returnToSearch();
  };
  const lastCheckoutId = checkoutId ?? savedState.orderCheckoutId;
  if (!lastCheckoutId) return reopenScreen();
  loadResult("get_order_status", { checkout_id: lastCheckoutId }, (status) => {
    if (!status.order_id) return reopenScreen();
    if (screen === "status") return showStatus(status);
    if (checkoutId || screen === "done" || screen === "test_order") return showPlaced(status);
    updateState({ order: status });
    reopenScreen();
  }, (failure) => {
    if (!failure.isDomainError) return showFailure(failure, () => restoreState(savedState));
    restoreState({ ...savedState, checkoutId: null, orderCheckoutId: null, screen: screen === "review" ? "form" : screen });
  });
}

// Refetches the current screen in the current language. On failure, the displayed data stays.
function refreshScreen() {
  const { screen, product, order } = state;
  const ignoreFailure = () => {};
  if (screen === "search") runSearch(state.pendingSearch ?? buildSearchArguments(), ignoreFailure);
  if (screen === "product") {
    // The loaded pages are kept, since the chosen variant may not be on the first.
    const { variants, options, variant_query, next_variant_offset } = product;
    const loadedPages = hasPartialVariants(product) && { variants, options, next_variant_offset };
    const onSuccess = (reloaded) => updateState({ product: { ...reloaded, ...loadedPages } });
    loadVariants({ variant_query }, onSuccess, ignoreFailure);
  }
  if (screen === "form") loadRegions();
  if (screen === "review") reloadReview();
  if (screen === "done") loadResult("get_order_status", buildStatusArguments(order), showPlaced, ignoreFailure);
  if (screen === "status") loadResult("get_order_status", buildStatusArguments(order), showResult, ignoreFailure);
}
