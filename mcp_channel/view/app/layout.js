// The layout that all screens share. A screen renderer returns {title, back?, body, footer?}.
const app = findElement("#app");
const SCREEN_RENDERERS = {
  loading: renderLoadingScreen, problem: renderErrorScreen, search: renderSearchScreen, product: renderProductScreen,
  basket: renderBasketScreen, form: renderFormScreen, review: renderReviewScreen,
  done: renderPlacedScreen, test_order: renderPlacedScreen, status: renderStatusScreen,
};
const MAX_INLINE_HEIGHT = 500;
let renderedScreen = null;
let reportedHeight = null;

const isFullscreen = () => state.hostContext.displayMode === "fullscreen";
const canExpand = () => state.hostContext.availableDisplayModes?.includes("fullscreen");

function renderApp() {
  const { title, back, body, footer } = SCREEN_RENDERERS[state.screen]();
  document.documentElement.lang = state.language;
  app.dataset.screen = state.screen;
  patchChildren(app, [
    renderHeader(title, back),
    h(".progress", { class: state.busy && "active" }),
    renderNotice(),
    h("main", { key: state.screen, class: `${state.screen}-screen`, "aria-busy": state.busy }, body),
    footer && h("footer", footer),
  ]);
  // Move focus to the new screen, unless it is outside the iframe, such as in the chat's input.
  if (renderedScreen !== state.screen && document.hasFocus()) findElement("h1").focus({ preventScroll: true });
  renderedScreen = state.screen;
  reportHeight(); // ResizeObserver does not fire while the iframe is off screen
}

function renderHeader(title, back) {
  const count = state.basket.reduce((total, line) => total + line.quantity, 0);
  const isLocked = state.confirmation === "sent";
  const isBrowsing = state.screen === "search" || state.screen === "product";
  return h("header",
    back && renderIconButton("back", _("Back"), back, { disabled: isLocked }),
    h("h1", { tabindex: -1 }, title),
    h("span.icon-button.language",
      h("span", { "aria-hidden": true }, state.language),
      h("select", { "aria-label": _("Language"), value: state.language, disabled: isLocked, onchange: switchLanguage },
        Object.entries(LANGUAGES).map(([value, name]) => h("option", { value, lang: value }, name)))),
    isBrowsing && renderButton("icon-button", [renderIcon("bag"), count > 0 && h("span.count", `${count}`)], () => navigateTo("basket"),
      { "aria-label": `${_("Basket")}: ${count}` }),
    canExpand() && (isFullscreen()
      ? renderIconButton("shrink", _("Leave full screen"), () => setDisplayMode("inline"))
      : renderIconButton("expand", _("Full screen"), () => setDisplayMode("fullscreen"))));
}

function renderNotice() {
  const { notice, publishFailed, selection, screen } = state;
  if (notice) {
    return h(".notice", { key: notice.text, class: notice.severity, role: "alert" },
      h("p", notice.text, notice.link && h("span.link-url", notice.link)));
  }
  // If the host lacks the updateModelContext capability, warn only when products are selected.
  const shouldWarn = publishFailed && (selection.length || host.canUpdateModelContext()) && screen !== "form" && screen !== "review";
  return shouldWarn && h(".notice.warning", { role: "alert" },
    h("p", _("The assistant cannot see your latest choice.")), renderButton("link", _("Try again"), retryPublish));
}

function switchLanguage(event) {
  updateState({ language: event.target.value, languageChosen: true, notice: null, errors: {} });
  refreshScreen();
}

function setDisplayMode(mode) {
  host.requestDisplayMode(mode).then((result) => onHostContext({ displayMode: result?.mode ?? mode }), () => {});
}

// The theme and colour scheme are set on #app: on the root element they would make the iframe opaque.
function onHostContext(changes) {
  const hostContext = { ...state.hostContext, ...changes };
  const { theme, styles, safeAreaInsets = {}, containerDimensions: container = {} } = hostContext;
  app.dataset.theme = theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  app.dataset.mode = hostContext.displayMode === "fullscreen" ? "fullscreen" : "inline";
  app.style.cssText = "";
  for (const [name, value] of Object.entries(styles?.variables ?? {})) if (value) app.style.setProperty(name, value);
  for (const [side, size] of Object.entries(safeAreaInsets)) app.style.setProperty(`--safe-${side}`, `${size}px`);
  app.style.setProperty("--max-height", `${Math.min(container.maxHeight || container.height || MAX_INLINE_HEIGHT, MAX_INLINE_HEIGHT)}px`);
  if (changes.styles) findElement("#fonts").textContent = styles.css?.fonts ?? "";
  const language = !state.languageChosen && !startup.language && parseLanguage(hostContext.locale ?? navigator.language);
  const isNewLanguage = language && language !== state.language;
  updateState({ hostContext, language: language || state.language });
  if (isNewLanguage && !state.confirmation) refreshScreen();
}

// Some hosts ignore the size notification and measure the root element, so its height is set too.
function reportHeight() {
  const height = Math.ceil(app.getBoundingClientRect().height);
  document.documentElement.style.height = isFullscreen() ? "" : `${height}px`;
  const inlineHeight = startup.isConnected && !isFullscreen() ? height : null;
  if (inlineHeight && inlineHeight !== reportedHeight) host.notifyHeight(inlineHeight);
  reportedHeight = inlineHeight;
}
