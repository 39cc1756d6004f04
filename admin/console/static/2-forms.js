// data-confirm="A question?" on a form or its button asks first. data-autosubmit applies a form on change.
// data-guard warns before a changed form is left. A double click submits a form once.
{
  const BUSY_MS = 4000; // a download leaves the page where it is
  let confirmedForm = null;

  const showConfirmation = (question, form, button) => {
    const dialog = document.getElementById("confirm-dialog");
    const confirmButton = dialog.querySelector("[value=yes]");
    const label = button?.querySelector("span")?.textContent;
    dialog.querySelector("[data-question]").textContent = question;
    if (label) confirmButton.querySelector("span").textContent = label;
    confirmButton.classList.toggle("danger", Boolean(button?.classList.contains("danger")));
    confirmButton.onclick = () => {
      confirmedForm = form;
      form.requestSubmit(button);
      confirmedForm = null;
    };
    dialog.showModal();
  };

  naqd.on("submit", "form", (form, event) => {
    if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
    if (form.ariaBusy === "true") return event.preventDefault();
    const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
    if (question && confirmedForm !== form) {
      event.preventDefault();
      return showConfirmation(question, form, event.submitter);
    }
    delete form.dataset.changed;
    form.ariaBusy = "true";
    setTimeout(() => (form.ariaBusy = null), BUSY_MS);
  });
  addEventListener("pageshow", () => naqd.queryAll("form[aria-busy]").forEach((form) => (form.ariaBusy = null)));

  const getDateInput = (calendar) => calendar.closest(".control").querySelector("[name]");
  naqd.on("click", ".calendar input", (calendar) => {
    const parts = getDateInput(calendar).value.split(".");
    calendar.value = parts.map((part) => part.padStart(2, "0")).reverse().join("-");
    calendar.showPicker();
  });
  naqd.on("input", ".calendar input", (calendar) => {
    getDateInput(calendar).value = calendar.value.split("-").reverse().join(".");
  });

  // An entered date is applied on Enter or when the form loses focus, so that Tab reaches the other end of a range.
  const submitOnBlur = ({ currentTarget: form, relatedTarget }) => form.contains(relatedTarget) || form.requestSubmit();
  naqd.on("change", "form[data-autosubmit]", (form, { target }) => {
    if (target.matches(":has(+ .calendar)")) form.addEventListener("focusout", submitOnBlur);
    else form.requestSubmit();
  });
  naqd.on("formdata", "form.filters", (_form, { formData }) => {
    for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
  });

  naqd.on("input", "form[data-guard]", (form) => (form.dataset.changed = ""));
  addEventListener("beforeunload", (event) => {
    if (document.querySelector("form[data-changed]")) event.preventDefault();
  });
}
