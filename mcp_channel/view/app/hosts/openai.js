// The host adapter for ChatGPT's older runtime, window.openai. hosts/apps.js has the same interface.
const host = (() => {
  let listeners = {};
  // The runtime persists one object, and passes only its modelContent to the model.
  const widgetState = { modelContent: null, privateContent: null };

  async function updateWidgetState(changes) {
    await window.openai.setWidgetState({ ...Object.assign(widgetState, changes) });
  }

  function readHostContext() {
    const { theme, locale, displayMode, maxHeight, safeArea, requestDisplayMode } = window.openai;
    listeners.onHostContext({
      theme, locale, displayMode,
      availableDisplayModes: requestDisplayMode ? ["inline", "fullscreen"] : [],
      containerDimensions: { maxHeight },
      safeAreaInsets: safeArea?.insets,
    });
  }

  function readToolCall({ toolInput, toolOutput }) {
    if (toolInput) listeners.onToolInput(toolInput);
    if (toolOutput) listeners.onToolResult({ structuredContent: toolOutput });
  }

  return {
    async connect(hostListeners) {
      if (!window.openai) await new Promise((resolve) => addEventListener("openai:set_globals", resolve, { once: true }));
      listeners = hostListeners;
      readHostContext();
      widgetState.privateContent = window.openai.widgetState?.privateContent ?? null;
      return widgetState.privateContent;
    },
    notifyReady() {
      addEventListener("openai:set_globals", (event) => {
        readHostContext();
        readToolCall(event.detail?.globals ?? {});
      });
      // As in MCP Apps, the tool call is delivered after notifyReady() has returned.
      queueMicrotask(() => readToolCall(window.openai));
    },
    async callTool(name, args) {
      const result = await window.openai.callTool(name, args);
      return { _meta: result.meta, ...result, isError: result.isError || Boolean(result.structuredContent?.error) };
    },
    canUpdateModelContext: () => Boolean(window.openai.setWidgetState),
    updateModelContext: (text) => updateWidgetState({ modelContent: text }),
    saveState: (savedState) => updateWidgetState({ privateContent: savedState }),
    sendMessage: async (prompt) => window.openai.sendFollowUpMessage({ prompt }),
    openLink: async (href) => window.openai.openExternal({ href }),
    requestDisplayMode: async (mode) => window.openai.requestDisplayMode({ mode }),
    notifyHeight: (height) => window.openai.notifyIntrinsicHeight?.(height),
  };
})();
