const TIMEOUT_MS = 15000;

// Some hosts echo the view's own tool calls as notifications. startup.js uses these to detect and ignore an echo.
const seenPayloads = new Set();
let callsInFlight = 0;

// Adds `value` to seenPayloads, and returns true if it was not there.
function registerPayload(value) {
  // Keys are sorted because a host may reorder them.
  const sortKeys = (_key, part) => (part?.constructor === Object ? Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)) : part);
  const text = JSON.stringify(value, sortKeys);
  return !seenPayloads.has(text) && Boolean(seenPayloads.add(text));
}

const createTimeoutError = () => new Error(_("No answer came in 15 seconds."));

function applyTimeout(promise) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(createTimeoutError()), TIMEOUT_MS);
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

const getResultText = (result) => (result.content ?? []).map((block) => block.text ?? "").join("\n");

// A domain error has a code and details. A transport or host failure has only a message.
function parseFailure(result) {
  const error = result.structuredContent?.error;
  if (error) return { ...error, isDomainError: true };
  return { message: (result.isError && getResultText(result)) || _("The chat app did not pass on the shop's answer.") };
}

async function callTool(name, args) {
  // The JSON round trip drops undefined values, which strict hosts reject.
  const sentArguments = JSON.parse(JSON.stringify({ ...args, language: state.language }));
  registerPayload(sentArguments);
  callsInFlight += 1;
  const response = host.callTool(name, sentArguments).finally(() => (callsInFlight -= 1));
  response.then((result) => registerPayload(result.structuredContent), () => {});
  const result = await applyTimeout(response);
  if (result.isError || !result.structuredContent?.view) throw parseFailure(result);
  return [result.structuredContent, result._meta?.["naqd/confirmationToken"] ?? null];
}

// Calls a tool as a new navigation. The response is discarded if another navigation has started since.
function loadResult(name, args, onSuccess = showResult, onFailure = showFailure) {
  const startedId = ++navigationId;
  updateState({ busy: true });
  const guardHandler = (handler) => (outcome) => {
    if (startedId !== navigationId) return;
    updateState({ busy: false, pendingSearch: null });
    handler(outcome);
  };
  callTool(name, args).then(
    guardHandler(([data, token]) => onSuccess(data, token)),
    guardHandler((failure) => onFailure(failure, () => loadResult(name, args, onSuccess, onFailure))),
  );
}

function showResult(data, token) {
  const handlers = {
    search: showSearch, product: showProduct, review: showReview, done: showPlaced, test_order: showPlaced, status: showStatus,
  };
  state.shopName = data.shop_name ?? state.shopName;
  handlers[data.view]?.(data, token);
}

// If the host does not open `url`, display it for the shopper to copy.
async function openLink(url) {
  try {
    await applyTimeout(host.openLink(url));
  } catch {
    updateState({ notice: { text: _("Open this link in your browser:"), link: url, severity: "warning" } });
  }
}

async function sendChatMessage(text) {
  try {
    await applyTimeout(host.sendMessage(text));
  } catch {
    showWarning(_("The message was not sent. Type your question in the chat."));
  }
}
