// State kept in sessionStorage across pages: a list's filters, and a submitted form that may be rejected.
{
  const SUBMISSION_KEY = "naqd-sent";
  const getListKey = (path) => `naqd-list:${path}`;

  sessionStorage.setItem(getListKey(location.pathname), location.search);
  for (const link of naqd.queryAll("[data-back-to-list]")) {
    link.search ||= sessionStorage.getItem(getListKey(link.pathname)) ?? "";
  }

  const EXCLUDED_FIELDS = "[type=hidden], [type=password], [type=file]";
  const isCheckable = (field) => field.matches("[type=checkbox], [type=radio]");
  const findRestorableFields = () => naqd.queryAll(`main :is(input, select, textarea)[name]:not(${EXCLUDED_FIELDS})`);
  const getFieldKey = (field) => [field.form?.getAttribute("action"), field.name, isCheckable(field) && field.value].join(" ");
  const getValueProperty = (field) => (isCheckable(field) ? "checked" : "value");

  naqd.on("submit", "form[method=post]", (form, event) => {
    if (event.defaultPrevented) return;
    const fields = findRestorableFields().filter((field) => field.form === form || field.matches("[data-row-checkbox]"));
    const values = Object.fromEntries(fields.map((field) => [getFieldKey(field), field[getValueProperty(field)]]));
    const dialog = (event.submitter ?? form).closest("dialog")?.id;
    sessionStorage.setItem(SUBMISSION_KEY, JSON.stringify({ path: location.pathname, dialog, values }));
  });

  // After a rejection redirects back to the page, restore the form's values.
  addEventListener("DOMContentLoaded", () => {
    const submission = JSON.parse(sessionStorage.getItem(SUBMISSION_KEY));
    const refusal = document.querySelector("[data-refusal]");
    sessionStorage.removeItem(SUBMISSION_KEY);
    if (!refusal || submission?.path !== location.pathname) return;
    for (const field of findRestorableFields()) {
      if (getFieldKey(field) in submission.values) field[getValueProperty(field)] = submission.values[getFieldKey(field)];
    }
    // Reopen the dialog only if it has a single opener and, for a bulk action, a row is selected.
    const openers = naqd.queryAll(`[data-open="${submission.dialog}"]`);
    const isSelectionEmpty = openers[0]?.closest("[data-bulk-bar]") && !document.querySelector("[data-row-checkbox]:checked");
    if (openers.length !== 1 || isSelectionEmpty) return;
    document.querySelector(`#${submission.dialog} > .stack`).prepend(refusal);
    openers[0].click();
  });
}
