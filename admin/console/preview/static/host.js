// A small chat host: it fetches the view and calls the tools through /mcp, as any chat app does.
"use strict";

const preview = {
  config: document.querySelector("#preview").dataset,
  choices: {
    theme: document.documentElement.dataset.theme.replace("system", matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"),
    language: document.documentElement.lang,
    width: document.querySelector(".preview-gallery") || innerWidth < 700 ? "narrow" : "wide",
    ...JSON.parse(sessionStorage.naqdPreview ?? "{}"),
  },
  views: new Map(), // by the element that holds each view

  async request(method, params) {
    const response = await fetch("/mcp", {
      method: "POST",
      headers: { accept: "application/json, text/event-stream", "content-type": "application/json" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
    });
    const { result, error } = await response.json();
    if (error) throw new Error(error.message);
    return result;
  },

  call(name, args) {
    return preview.request("tools/call", { name, arguments: { ...args, language: preview.choices.language } });
  },

  async fetchView() {
    const { tools } = await preview.request("tools/list", {});
    const uri = tools.map((tool) => tool._meta.ui.resourceUri).find(Boolean);
    return (await preview.request("resources/read", { uri })).contents[0].text;
  },

  // A product that can be ordered, with variants to choose from if the first few have any.
  async findProduct() {
    const { items } = (await preview.call("search_products", {})).structuredContent;
    const inStock = items.filter((item) => item.in_stock);
    const item = inStock.find((candidate) => candidate.price_varies) ?? inStock[0];
    if (!item) throw new Error(preview.config.noProducts);
    const product = (await preview.call("get_product", { product_id: item.product_id })).structuredContent;
    return { product, variant: product.variants.find((variant) => variant.stock !== 0) };
  },

  buildTestOrder({ product, variant }) {
    const items = [{ product_id: product.product_id, sku: variant.sku }];
    return { items, customer_name: "Dilnoza Karimova", phone: preview.config.testPhone, region: preview.config.region };
  },

  // Runs a step, and shows why if it fails.
  runReportingErrors(step) {
    const errorElement = document.querySelector("#preview-error");
    errorElement.hidden = true;
    step().catch((error) => Object.assign(errorElement, { hidden: false, textContent: error.message }));
  },

  // Runs `startConversation` now, and again when the language changes: that makes it another conversation.
  start(startConversation) {
    const apply = () => {
      Object.assign(document.querySelector(".preview-stage").dataset, preview.choices);
      for (const button of naqd.queryAll("[data-switch] button")) {
        button.ariaPressed = String(preview.choices[button.parentElement.dataset.switch] === button.value);
      }
      for (const view of preview.views.values()) view.notify("host-context-changed", { theme: preview.choices.theme });
    };
    naqd.on("click", "[data-switch] button", (button) => {
      const name = button.parentElement.dataset.switch;
      preview.choices[name] = button.value;
      sessionStorage.naqdPreview = JSON.stringify(preview.choices);
      apply();
      if (name === "language") preview.runReportingErrors(startConversation);
    });
    apply();
    preview.runReportingErrors(startConversation);
  },
};

// One view in its sandbox. `turn` is {args, result} or {args, cancelled}, with the view's `saved` state if any.
class HostedView {
  constructor(container, turn, listeners = {}) {
    Object.assign(this, { turn, listeners, frame: document.createElement("iframe") });
    Object.assign(this.frame, { title: container.dataset.title ?? document.title, sandbox: "allow-scripts" });
    this.frame.src = "/admin/preview/sandbox";
    container.replaceChildren(this.frame);
    preview.views.set(container, this);
  }

  send(message) {
    this.frame.contentWindow?.postMessage({ jsonrpc: "2.0", ...message }, "*");
  }

  notify(name, params) {
    this.send({ method: `ui/notifications/${name}`, params });
  }

  async receive({ id, method, params }) {
    try {
      const result = (await this.handle(method.replace(/^ui\/(notifications\/)?/, ""), params)) ?? {};
      if (id !== undefined) this.send({ id, result });
    } catch (error) {
      if (id !== undefined) this.send({ id, error: { code: -32603, message: error.message } });
    }
  }

  async handle(name, params) {
    const { frame, turn, listeners } = this;
    switch (name) {
      case "sandbox-proxy-ready":
        return this.notify("sandbox-resource-ready", { html: await (preview.html ??= preview.fetchView()) });
      case "initialize":
        return this.buildInitializeResult(params.protocolVersion);
      case "initialized":
        this.notify("tool-input", { arguments: { ...turn.args, language: preview.choices.language } });
        return turn.cancelled ? this.notify("tool-cancelled", {}) : this.notify("tool-result", turn.result);
      case "tools/call":
        return preview.request(name, params);
      case "size-changed":
        return void (frame.height = params.height);
      case "request-display-mode":
        frame.classList.toggle("fullscreen", params.mode === "fullscreen");
        return params;
      case "open-link":
        return void (/^https?:/.test(params.url) && open(params.url, "_blank", "noopener"));
      case "set-view-state":
        return void (turn.saved = params.state);
      case "update-model-context":
        return listeners.onSnapshot?.(params.structuredContent);
      case "message":
        return listeners.onMessage?.(params.content[0].text);
    }
  }

  buildInitializeResult(protocolVersion) {
    const { theme, language } = preview.choices;
    return {
      protocolVersion,
      hostInfo: { name: "Naqd chat preview", version: "1" },
      hostCapabilities: { serverTools: {}, openLinks: {}, message: {}, updateModelContext: {}, viewState: { maxBytes: 65536 } },
      hostContext: {
        theme,
        locale: language,
        displayMode: "inline",
        availableDisplayModes: ["inline", "fullscreen"],
        viewState: this.turn.saved ?? null,
      },
    };
  }
}

addEventListener("message", ({ source, data }) => {
  for (const view of preview.views.values()) if (view.frame.contentWindow === source) view.receive(data);
});
