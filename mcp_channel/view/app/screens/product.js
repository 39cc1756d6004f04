const MAX_UNCLAMPED_NAME_LENGTH = 50; // characters that fit next to the gallery
const openProduct = (id) => loadResult("get_product", { product_id: id });

function showProduct(product) {
  navigateTo("product", { product, ...getInitialVariantState(product), slideIndex: 0, descriptionOpen: false });
}

function renderGallery(pricing) {
  const { product: { images, video, name }, slideIndex } = state;
  const slides = [
    ...images.map((url) => renderImage(url, name)),
    video && h("video", { src: video, poster: images[0], controls: true, playsinline: true, preload: "none", "aria-label": _("Video") }),
  ].filter(Boolean);
  const onscroll = ({ target }) => {
    const visibleIndex = Math.round(target.scrollLeft / target.clientWidth);
    if (visibleIndex === state.slideIndex) return;
    findElement("video")?.pause();
    updateState({ slideIndex: visibleIndex });
  };
  const createScrollHandler = (offset) => () => findElement(".slides").scrollTo({
    left: ((slideIndex + offset + slides.length) % slides.length) * findElement(".slides").clientWidth,
  });
  return h(".gallery", { key: state.product.product_id },
    h(".slides", { onscroll, tabindex: 0, role: "group", "aria-label": _("Pictures") }, slides),
    renderDiscount(pricing),
    slides.length > 1 && [
      renderIconButton("back", _("Scroll back"), createScrollHandler(-1)),
      renderIconButton("next", _("Scroll on"), createScrollHandler(1), { class: "forward" }),
      h("span.badge.position", `${slideIndex + 1}/${slides.length}${video ? " ▸" : ""}`),
    ]);
}

function toggleDescription() {
  canExpand() ? setDisplayMode("fullscreen") : updateState({ descriptionOpen: !state.descriptionOpen });
}

// Adds the selected variant to the basket if it is absent and calls `onAdded`, or shows a validation warning.
function addSelectedVariant(onAdded) {
  const { product, basket } = state;
  const variant = getSelectedVariant();
  if (!variant) {
    findElement("[name=variant]")?.focus();
    if (isFullscreen()) findElement(".tile")?.scrollIntoView({ block: "center" });
    return showWarning(_("Choose a variant first."));
  }
  if (basket.some((line) => line.sku === variant.sku)) return onAdded();
  const products = new Set([...basket, product].map((line) => line.product_id));
  if (products.size > product.max_products) {
    return showWarning(_("One order holds up to {count} different products.", { count: product.max_products }));
  }
  updateState({ basket: [...basket, createBasketLine(product, variant, 1)], notice: null });
  onAdded();
}

function renderProductActions() {
  const variant = getSelectedVariant();
  if (!state.product.in_stock || (variant && !isInStock(variant))) return renderButton("primary", _("Sold out"), null, { disabled: true });
  const isInBasket = state.basket.some((line) => line.sku === state.sku);
  return [
    isInBasket
      ? renderButton("secondary", [renderIcon("check"), _("In the basket")], () => navigateTo("basket"))
      : renderButton("secondary", _("Add to basket"), () => addSelectedVariant(() => {})),
    renderButton("primary", _("Order now"), () => addSelectedVariant(() => (state.basket.length > 1 ? navigateTo("basket") : openForm()))),
  ];
}

function renderProductScreen() {
  const { product, descriptionOpen } = state;
  const variant = getSelectedVariant();
  const cheapest = product.variants.find(({ price }) => price === product.price);
  const lowest = { ...cheapest, price: product.price, price_varies: product.price_varies };
  const hasMedia = product.images.length > 0 || product.video;
  const hasMore = product.description || (hasMedia && product.name.length > MAX_UNCLAMPED_NAME_LENGTH);
  return {
    title: getShopName(),
    back: returnToSearch,
    body: [
      hasMedia && renderGallery(variant ?? lowest),
      h(".headline",
        product.brand && h("small", product.brand),
        h("h2", { class: descriptionOpen && "expanded" }, product.name),
        renderPrice(variant ?? lowest),
        variant && h("span.stock", { class: getStockClass(variant), role: "status" }, formatStock(variant)),
        h(".links",
          hasMore && !isFullscreen() && renderButton("link.details", _("Read more"), toggleDescription),
          renderButton("link", [renderIcon("chat"), _("Ask")], () => askAboutProducts([product])))),
      h(".purchase-options",
        product.description && h("p.description", {
          class: descriptionOpen || isFullscreen() ? "expanded" : (product.variants.length > 1 || hasPartialVariants(product)) && "collapsed",
        }, product.description),
        renderVariantPicker(),
        renderDeliveryInfo(variant ? variant.total_to_pay - variant.price : product.delivery_fee, product.delivery_days),
        isFullscreen() && renderPaymentTerms()),
    ],
    footer: renderProductActions(),
  };
}
