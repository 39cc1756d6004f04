// A conversation of one turn. There is no model: the entered text becomes a search.
"use strict";

const getElement = (id) => document.getElementById(id);
let turn = null;

function showTurn() {
  getElement("asked").hidden = true;
  new HostedView(getElement("view"), turn, {
    onSnapshot(snapshot) {
      const lines = Object.entries(snapshot).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
      getElement("snapshot").textContent = lines.join("\n");
    },
    onMessage: (text) => void Object.assign(getElement("asked"), { hidden: false, textContent: text }),
  });
}

async function simulateToolCall(userText, name, args) {
  const currentTurn = (turn = { args });
  currentTurn.result = await preview.call(name, args);
  if (currentTurn !== turn) return;
  Object.assign(getElement("said"), { hidden: !userText, textContent: userText });
  getElement("call").textContent = name;
  getElement("answer").textContent = currentTurn.result.content[0].text;
  showTurn();
}

function runSearch() {
  const query = getElement("composer").query.value.trim();
  return simulateToolCall(query, "search_products", { query });
}

async function startOrder() {
  const selection = await preview.findProduct();
  await simulateToolCall(selection.product.name, "place_order", preview.buildTestOrder(selection));
}

getElement("composer").addEventListener("submit", (event) => {
  event.preventDefault();
  preview.runReportingErrors(runSearch);
});
naqd.on("click", "#start-order", () => preview.runReportingErrors(startOrder));
naqd.on("click", "#reload", () => turn?.result && showTurn());
preview.start(runSearch);
