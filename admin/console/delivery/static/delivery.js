// Barcode scanning, row selection that persists across print pages, and live settlement totals.
{
  const SELECTION_STORAGE_KEY = "naqd-selection";
  const getSelectedCheckboxes = () => naqd.queryAll("[data-row-checkbox]:checked");
  const getSelectedIds = () => getSelectedCheckboxes().map((checkbox) => checkbox.value);
  const selectRow = (checkbox) => checkbox.checked || checkbox.click();

  naqd.on("keydown", "[data-scan]", (field, event) => {
    const barcode = field.value.replace(/[\s#№]/g, "").toUpperCase();
    if (event.key !== "Enter" || !barcode) return;
    const checkbox = naqd.queryAll("[data-row-checkbox]")
      .find((checkbox) => [checkbox.value, checkbox.dataset.tracking].includes(barcode));
    const errorMessage = document.querySelector("[data-scan-error]");
    field.value = "";
    if (checkbox) return selectRow(checkbox);
    // Later scans do not clear the error, since the user may not look at the screen between scans.
    const unmatchedList = errorMessage.querySelector("b");
    const unmatched = new Set([...unmatchedList.textContent.split(", "), barcode]);
    unmatchedList.textContent = [...unmatched].filter(Boolean).join(", ");
    errorMessage.hidden = false;
  });

  // A scanner ends each number with Enter, which would submit the form.
  naqd.on("keydown", "[data-enter-focuses-next]", (field, event) => {
    const fields = naqd.queryAll("[data-enter-focuses-next]");
    const next = fields[fields.indexOf(field) + 1];
    if (event.key !== "Enter" || !next) return;
    event.preventDefault();
    next.focus();
    next.select();
  });

  naqd.on("click", "[data-preserve-selection]", () => sessionStorage.setItem(SELECTION_STORAGE_KEY, getSelectedIds()));
  if (document.querySelector("[data-preserve-selection]")) {
    const savedIds = sessionStorage.getItem(SELECTION_STORAGE_KEY)?.split(",") ?? [];
    sessionStorage.removeItem(SELECTION_STORAGE_KEY);
    naqd.queryAll("[data-row-checkbox]").filter((checkbox) => savedIds.includes(checkbox.value)).forEach(selectRow);
  }

  naqd.on("formdata", "[data-submit-selection]", (_form, { formData }) => formData.set("ids", getSelectedIds()));

  naqd.on("click", "[data-entry]", ({ dataset }) => {
    document.querySelector("[name=entry_id]").value = dataset.entry;
    document.querySelector("[data-entry-description]").textContent = dataset.description;
  });

  const formatAmount = (amount) => amount.toLocaleString("ru").replace("-", "−");
  const updateTotals = (form) => {
    const sumSelected = (name) =>
      getSelectedCheckboxes().reduce((total, checkbox) => total + Number(checkbox.dataset[name]), 0);
    const expected = Number(form.dataset.carried) + sumSelected("cash") - sumSelected("fees");
    const rawAmount = form.elements.handed_in.value
      .replace(/[.,]0{1,2}\D*$/, "").replace("−", "-").replace(/[^\d-]/g, "");
    const remainder = rawAmount ? expected - Number(rawAmount) : NaN;
    const totals = {
      cash: sumSelected("cash"), fees: 0 - sumSelected("fees"), transferred: sumSelected("transferred"),
      expected, remainder,
    };
    for (const element of naqd.queryAll("[data-sum]", form)) {
      const amount = totals[element.dataset.sum];
      element.textContent = Number.isNaN(amount) ? "—" : formatAmount(amount);
    }
    // Only the owner can reverse a settlement, so any difference from the expected amount needs confirmation.
    const prompt = remainder > 0 ? form.dataset.shortfallPrompt : form.dataset.surplusPrompt;
    form.dataset.confirm = remainder ? prompt.replace("#", formatAmount(Math.abs(remainder))) : "";
  };
  for (const type of ["input", "change"]) naqd.on(type, ".settlement-form", updateTotals);
  addEventListener("pageshow", () => naqd.queryAll(".settlement-form").forEach(updateTotals));
}
