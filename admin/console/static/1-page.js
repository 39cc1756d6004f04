// The shared scripts are concatenated in file name order. Sections may use `naqd`.
"use strict";

const naqd = {
  queryAll: (selector, root = document) => [...root.querySelectorAll(selector)],

  // Delegates the event, so it also covers elements that a live region adds later.
  on(type, selector, listener) {
    document.addEventListener(type, (event) => {
      const element = event.target.closest?.(selector);
      if (element) listener(element, event);
    });
  },

  // fetch, with the CSRF token. A signed-out caller gets 401 instead of the sign-in page.
  fetch(url, options = {}) {
    const csrf = document.querySelector("meta[name=csrf]").content;
    return fetch(url, { ...options, headers: { "x-background": "1", "x-csrf-token": csrf, ...options.headers } });
  },

  // Runs now, and again whenever a live region has changed.
  onRender(callback) {
    callback();
    document.addEventListener("naqd:refreshed", callback);
  },
};

naqd.on("click", "[data-open]", (button) => document.getElementById(button.dataset.open).showModal());
naqd.on("click", "[data-close]", (button) => button.closest("dialog").close());
naqd.on("click", "[data-print]", () => print());
naqd.on("click", "[data-back]", () => history.back());
naqd.on("click", "[data-copy]", async (button) => {
  getSelection().selectAllChildren(button.previousElementSibling ?? button);
  // The clipboard API exists only on HTTPS and localhost.
  await (navigator.clipboard?.writeText(button.dataset.copy) ?? document.execCommand("copy"));
  button.querySelector("span").textContent = button.dataset.done;
});

document.addEventListener("click", ({ target }) => {
  for (const menu of naqd.queryAll(".menu[open]")) {
    if (!menu.contains(target) || target.closest("[data-open]")) menu.open = false;
  }
  if (target.closest(".menu > summary")) requestAnimationFrame(() => alignMenuToViewport(target.closest(".menu")));
  const toggle = document.querySelector("[data-nav-toggle]");
  if (toggle && !target.closest(".sidebar")) {
    toggle.ariaExpanded = String(toggle.contains(target) && toggle.ariaExpanded !== "true");
  }
});

function alignMenuToViewport(menu) {
  const items = menu.querySelector(".menu-items");
  if (items.getBoundingClientRect().left < 0) items.classList.add("from-left");
}

naqd.queryAll("dialog[data-open-now]").forEach((dialog) => dialog.showModal());
// The browser's own autofocus waits for the first paint, and a key pressed before that would be lost.
(document.querySelector("[aria-invalid=true]") ?? document.querySelector("[autofocus]"))?.focus();
for (const tab of naqd.queryAll(".tabs [aria-current]")) {
  tab.parentElement.scrollLeft = tab.offsetLeft - tab.parentElement.offsetLeft - 80;
}
for (const entry of naqd.queryAll(".sidebar [aria-current]")) {
  entry.parentElement.scrollTop = entry.offsetTop + 2 * entry.offsetHeight - entry.parentElement.clientHeight;
}
