// The order form: adding and removing items, live totals, and prefilling from the customer's last order.
{
  const FIELD_ERROR = ".error:not([data-pricing-error])";
  const form = document.querySelector("form[data-editor]");
  const findInForm = (selector) => form.querySelector(selector);
  const searchInput = findInForm("[data-product-search]");
  const suggestions = findInForm("[data-suggestions]");

  // Wraps `sendRequest` so that only the response to its most recent call reaches `onResponse`.
  const createLatestOnlyFetcher = (sendRequest) => {
    let latestRequestId = 0;
    return async (onResponse) => {
      const requestId = ++latestRequestId;
      const response = await sendRequest().catch(() => null);
      const text = response?.ok ? await response.text() : null;
      if (requestId === latestRequestId && text !== null) onResponse(text);
    };
  };

  const fetchTotals = createLatestOnlyFetcher(() =>
    naqd.fetch("/admin/orders/bill", { method: "POST", body: new URLSearchParams(new FormData(form)) }),
  );
  const updateTotals = () =>
    fetchTotals((text) => {
      const { error: message, amounts } = JSON.parse(text);
      const isDuplicate = naqd.queryAll(FIELD_ERROR, form).some((error) => error.textContent === message);
      const hidden = !message || isDuplicate || !findInForm("[data-item]");
      Object.assign(findInForm("[data-pricing-error]"), { textContent: message, hidden });
      findInForm(".order-totals").toggleAttribute("data-stale", Boolean(message));
      for (const cell of naqd.queryAll("[data-amount]", form)) {
        cell.textContent = amounts[cell.dataset.amount] ?? cell.textContent;
      }
      for (const item of naqd.queryAll("[data-item]", form)) {
        const price = item.querySelector("[data-price]");
        price.textContent = amounts[`variant-${item.querySelector("[name=variant]").value}`] ?? price.textContent;
      }
    });
  const onItemsChanged = () => {
    form.dataset.changed = "";
    updateTotals();
  };
  naqd.on("input", "[name=variant], [name=quantity], [name=region], [name=discount]", updateTotals);
  if (findInForm(FIELD_ERROR) || document.querySelector("main > .notice.bad")) updateTotals();

  naqd.on("click", "[data-remove]", (button) => {
    button.closest("[data-item]").remove();
    onItemsChanged();
  });

  naqd.on("click", "[data-fill]", (button) => {
    for (const [name, value] of Object.entries(JSON.parse(button.dataset.fill))) {
      form.elements[name].value = value;
      form.elements[name].dispatchEvent(new Event("input", { bubbles: true }));
    }
    document.activeElement.blur();
  });

  const listEnabledSuggestions = () => naqd.queryAll("[data-suggestion]:enabled", suggestions);
  const moveHighlight = (step) => {
    const choices = listEnabledSuggestions();
    const currentIndex = choices.findIndex((choice) => choice.ariaCurrent);
    const nextIndex = (currentIndex + step + choices.length) % choices.length;
    choices.forEach((choice, index) => (choice.ariaCurrent = index === nextIndex ? "true" : null));
    choices[nextIndex]?.scrollIntoView({ block: "nearest" });
  };
  const fetchSuggestions = createLatestOnlyFetcher(() =>
    naqd.fetch(`/admin/orders/products?${new URLSearchParams({ q: searchInput.value })}`),
  );
  let pendingSuggestions = Promise.resolve();
  searchInput?.addEventListener("input", (event) => {
    event.stopPropagation(); // a search must not mark the form as changed
    pendingSuggestions = fetchSuggestions((html) => {
      suggestions.innerHTML = html;
      suggestions.hidden = !searchInput.value.trim() || document.activeElement !== searchInput;
      moveHighlight(1);
    });
  });
  searchInput?.addEventListener("keydown", async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    await pendingSuggestions;
    if (step) moveHighlight(step);
    else if (!suggestions.hidden) suggestions.querySelector("[aria-current]")?.click();
  });
  searchInput?.addEventListener("blur", () => (suggestions.hidden = true));
  suggestions?.addEventListener("mousedown", (event) => event.preventDefault()); // blur would hide the list
  naqd.on("click", "[data-suggestion]", (choice) => {
    const item = choice.nextElementSibling.content.firstElementChild.cloneNode(true);
    findInForm("[data-items]").append(item);
    searchInput.value = "";
    item.querySelector("select, [name=quantity]").focus();
    onItemsChanged();
  });

  // Enter blurs a field, which re-enables the keyboard shortcuts, instead of submitting an incomplete form.
  form.addEventListener("keydown", (event) => {
    const isPlainEnter = event.key === "Enter" && !event.ctrlKey && !event.metaKey && !event.defaultPrevented;
    if (!isPlainEnter || !event.target.matches("input")) return;
    event.preventDefault();
    const defaultButton = event.target.closest("dialog")?.querySelector("[data-default]");
    if (defaultButton) defaultButton.click();
    else event.target.blur();
  });

  // For a new order, prefill the empty fields from the last order with the same phone number.
  const customerSummary = findInForm("[data-customer-summary]");
  const fetchCustomerSummary = createLatestOnlyFetcher(() =>
    naqd.fetch(`/admin/orders/caller?${new URLSearchParams({ phone: form.elements.phone.value })}`),
  );
  const prefilledFields = new Map();
  const prefillFromCustomer = () =>
    fetchCustomerSummary((html) => {
      customerSummary.innerHTML = html;
      customerSummary.hidden = !customerSummary.firstElementChild;
      for (const [field, value] of prefilledFields) if (field.value === value) field.value = "";
      prefilledFields.clear();
      const { language, ...values } = JSON.parse(customerSummary.firstElementChild?.dataset.prefill ?? "{}");
      if (language && !findInForm(FIELD_ERROR)) form.elements.language.value = language;
      for (const [name, value] of Object.entries(values)) {
        const field = form.elements[name];
        if (!field.value) prefilledFields.set(field, (field.value = value));
      }
      if (findInForm("[data-item]")) updateTotals();
    });
  if (customerSummary) form.elements.phone.addEventListener("input", prefillFromCustomer);
  if (customerSummary && form.elements.phone.value) prefillFromCustomer();
}
