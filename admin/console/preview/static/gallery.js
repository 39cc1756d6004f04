// Every screen at once. The first ones are live; those that need a placed order show made-up results.
"use strict";

const examples = JSON.parse(document.querySelector("[data-examples]").dataset.examples);

function showScreen(name, turn) {
  new HostedView(document.querySelector(`[data-screen=${name}]`), turn);
}

async function showCall(screen, tool, args, saved) {
  showScreen(screen, { args, result: await preview.call(tool, args), saved });
}

preview.start(async () => {
  for (const [screen, structuredContent] of Object.entries(examples[preview.choices.language])) {
    showScreen(screen, { args: {}, result: { content: [], structuredContent } });
  }
  showScreen("cancelled", { args: {}, cancelled: true });
  await showCall("search", "search_products", {});
  await showCall("empty", "search_products", { max_price: 1 });
  const selection = await preview.findProduct();
  const { product_id, name, images } = selection.product;
  const basket = [{ ...selection.variant, product_id, name, image_url: images[0], quantity: 1 }];
  await Promise.all([
    showCall("selection", "search_products", {}, { screen: "search", selection: [{ product_id, name }] }),
    showCall("product", "get_product", { product_id }),
    showCall("basket", "search_products", {}, { screen: "basket", basket }),
    showCall("form", "search_products", {}, { screen: "form", basket }),
    showCall("review", "place_order", preview.buildTestOrder(selection)),
  ]);
});
