// The call screen: keyboard shortcuts that work inside form fields, and renewal of the operator's phone lease.
{
  const form = document.querySelector("form.call");
  const RENEWAL_INTERVAL_MS = 20_000;
  const IDLE_TIMEOUT_MS = 15 * 60_000; // an idle page stops renewing, so its call returns to the queue

  // Focus an empty address field, except on a narrow screen, where that would scroll the dial button out of view.
  const { address } = form.elements;
  const isNarrowScreen = matchMedia("(max-width: 640px)").matches;
  if (!address.value && !isNarrowScreen && !document.querySelector("[aria-invalid], dialog[open]")) address.focus();
  // A single letter in that field is a shortcut key that was pressed while it had the focus.
  const clearSingleLetterAddress = () => /^\p{L}$/u.test(address.value.trim()) && (address.value = "");
  address.addEventListener("blur", clearSingleLetterAddress);
  form.addEventListener("submit", clearSingleLetterAddress);

  // Alt+key clicks the element with that `data-key`. Ctrl+Enter clicks the primary outcome, whose key is "c".
  form.addEventListener("keydown", (event) => {
    if (event.target.closest("dialog")) return;
    const isConfirmShortcut = event.key === "Enter" && (event.ctrlKey || event.metaKey);
    const key = isConfirmShortcut ? "c" : event.altKey && !event.ctrlKey && naqd.getKeyLetter(event);
    const target = key && document.querySelector(`main :is(button, a)[data-key="${key}"]:not(dialog *)`);
    if (!target) return;
    event.preventDefault();
    if (!event.repeat) target.click();
  });

  // A tel: link fires `beforeunload`, so clear `data-changed` briefly to suppress the unsaved-changes prompt.
  naqd.on("click", "a[href^='tel:']", () => {
    if (!("changed" in form.dataset)) return;
    delete form.dataset.changed;
    setTimeout(() => (form.dataset.changed = ""), 1000);
  });

  let lastActivityAt = Date.now();
  const recordActivity = () => (lastActivityAt = Date.now());
  const renewLease = async () => {
    if (document.hidden || form.ariaBusy || Date.now() - lastActivityAt > IDLE_TIMEOUT_MS) return;
    const body = new URLSearchParams({ version: form.elements.version.value, status: form.elements.status.value });
    const response = await naqd.fetch(form.dataset.renewalUrl, { method: "POST", body }).catch(() => null);
    if (!response?.ok) return;
    const { warning } = await response.json();
    const notice = document.querySelector("[data-conflict-warning]");
    notice.lastElementChild.textContent = warning;
    notice.hidden = !warning || Boolean(form.ariaBusy);
  };
  if (form.dataset.renewalUrl) {
    for (const type of ["keydown", "pointerdown", "pointermove"]) addEventListener(type, recordActivity);
    document.addEventListener("visibilitychange", () => {
      recordActivity();
      renewLease();
    });
    setInterval(renewLease, RENEWAL_INTERVAL_MS);
  }
}
