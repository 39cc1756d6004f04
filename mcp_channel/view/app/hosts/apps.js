// The host adapter for MCP Apps: JSON-RPC over postMessage. hosts/openai.js has the same interface.
const host = (() => {
  const pendingRequests = new Map();
  let lastId = 0;
  let listeners = {};
  let capabilities = {};

  const sendMessage = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

  async function sendRequest(method, params) {
    const id = ++lastId;
    const { result, error } = await new Promise((resolve) => {
      pendingRequests.set(id, resolve);
      sendMessage({ id, method, params });
    });
    if (error) throw new Error(error.message);
    return result ?? {};
  }

  async function sendCommand(method, params) {
    if ((await sendRequest(method, params)).isError) throw new Error(method);
  }

  function handleMessage({ id, method, params = {} }) {
    if (id !== undefined) {
      const isSupported = method === "ping" || method === "ui/resource-teardown";
      return sendMessage(isSupported ? { id, result: {} } : { id, error: { code: -32601, message: "Method not found" } });
    }
    const name = method.replace("ui/notifications/", "");
    if (name === "tool-input") listeners.onToolInput?.(params.arguments ?? {});
    if (name === "tool-result") listeners.onToolResult?.(params);
    if (name === "tool-cancelled") listeners.onToolCancelled?.(params.reason);
    if (name === "host-context-changed") listeners.onHostContext?.(params);
  }

  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    if (data.method) return handleMessage(data);
    pendingRequests.get(data.id)?.(data);
    pendingRequests.delete(data.id);
  });

  return {
    // Resolves to the persisted view state, if the host has one.
    async connect(hostListeners) {
      const { hostCapabilities = {}, hostContext = {} } = await sendRequest("ui/initialize", {
        protocolVersion: "2026-01-26",
        appInfo: { name: "Naqd", version: "1" },
        appCapabilities: { availableDisplayModes: ["inline", "fullscreen"] },
      });
      listeners = hostListeners;
      capabilities = hostCapabilities;
      listeners.onHostContext(hostContext);
      return hostContext.viewState;
    },
    notifyReady: () => sendMessage({ method: "ui/notifications/initialized", params: {} }),
    callTool: (name, args) => sendRequest("tools/call", { name, arguments: args }),
    canUpdateModelContext: () => Boolean(capabilities.updateModelContext),
    updateModelContext: (text, structuredContent) =>
      sendCommand("ui/update-model-context", { content: [{ type: "text", text }], structuredContent }),
    async saveState(savedState) {
      if (capabilities.viewState && !capabilities.viewState.readOnly) await sendRequest("ui/set-view-state", { state: savedState });
    },
    sendMessage: (text) => sendCommand("ui/message", { role: "user", content: [{ type: "text", text }] }),
    openLink: (url) => sendCommand("ui/open-link", { url }),
    requestDisplayMode: (mode) => sendRequest("ui/request-display-mode", { mode }),
    notifyHeight: (height) => sendMessage({ method: "ui/notifications/size-changed", params: { height } }),
  };
})();
