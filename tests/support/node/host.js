// A strict MCP Apps host on the reference AppBridge, driven by tests/support/chat_host.py.
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

const createLog = () => ({ snapshots: [], messages: [], links: [], heights: [], errors: [] });
const chat = (window.chat = { log: createLog(), viewState: null, rejectedKinds: [] });

// The bridge only warns of a call made before the handshake.
console.warn = (...parts) => chat.log.errors.push(parts.join(" "));

function throwIfRejected(kind) {
  if (chat.rejectedKinds.includes(kind)) throw new Error(`The host refuses ${kind}`);
}

function createFrame(loading) {
  document.querySelector("iframe")?.remove();
  const frame = document.createElement("iframe");
  frame.title = "Shop";
  // Never allow-forms. Writing into a frame takes the same origin, as in the reference sandbox proxy.
  frame.sandbox = loading === "write" ? "allow-scripts allow-same-origin" : "allow-scripts";
  return document.body.appendChild(frame);
}

function loadHtml(frame, html, loading) {
  if (loading === "srcdoc") return void (frame.srcdoc = html);
  frame.contentDocument.open();
  frame.contentDocument.write(html);
  frame.contentDocument.close();
}

chat.mount = async ({ html, loading, capabilities, context }) => {
  await chat.bridge?.close();
  chat.log = { ...createLog(), errors: chat.log.errors };
  document.body.className = context.theme;
  const frame = createFrame(loading);
  const hostContext = { ...context, ...(capabilities.viewState && { viewState: chat.viewState }) };
  const bridge = (chat.bridge = new AppBridge(null, { name: "Test host", version: "1" }, capabilities, { hostContext }));
  chat.initialized = new Promise((resolve) => (bridge.oninitialized = resolve));
  bridge.onerror = (error) => chat.log.errors.push(String(error));
  bridge.oncalltool = ({ name, arguments: args }) => {
    throwIfRejected("calls");
    return window.relayCall(name, args);
  };
  const createRecorder = (kind, read) => async (params) => {
    throwIfRejected(kind);
    chat.log[kind].push(read(params));
    return {};
  };
  bridge.onupdatemodelcontext = createRecorder("snapshots", (params) => params);
  bridge.onmessage = createRecorder("messages", ({ content }) => content[0].text);
  bridge.onopenlink = createRecorder("links", ({ url }) => url);
  bridge.onsetviewstate = async ({ state }) => {
    chat.viewState = state;
    return {};
  };
  bridge.onsizechange = ({ height }) => {
    chat.log.heights.push(height);
    frame.style.height = `${height}px`;
  };
  bridge.onrequestdisplaymode = async ({ mode }) => {
    frame.className = mode;
    bridge.sendHostContextChange({ displayMode: mode });
    return { mode };
  };
  chat.listen = () => bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  if (!chat.rejectedKinds.includes("handshake")) await chat.listen();
  loadHtml(frame, html, loading);
};
