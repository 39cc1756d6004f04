// Table rows: cell labels for narrow screens, row clicks, selection for bulk actions, and j/k navigation.
{
  const CONTROLS = "a, button, input, select, textarea, label, summary, dialog";
  const getRowLink = (row) => row.querySelector('a[href^="/admin"]');
  const getSelectionRoot = (checkbox) => checkbox.form ?? document;
  let lastSelected = null;

  const renderSelection = () => {
    for (const form of naqd.queryAll("form")) {
      const checkboxes = naqd.queryAll("[data-row-checkbox]:enabled").filter((checkbox) => checkbox.form === form);
      const count = checkboxes.filter((checkbox) => checkbox.checked).length;
      for (const bar of naqd.queryAll("[data-bulk-bar]", form)) bar.hidden = !count;
      for (const counter of naqd.queryAll("[data-selected-count]", form)) counter.textContent = count;
      for (const all of naqd.queryAll("[data-select-all]", form)) {
        all.checked = count > 0 && count === checkboxes.length;
        all.indeterminate = count > 0 && count < checkboxes.length;
      }
    }
  };

  naqd.onRender(() => {
    for (const table of naqd.queryAll("table.stacked")) {
      const headers = [...(table.tHead?.rows[0].cells ?? [])];
      const getHeaderText = (head) => (head.querySelector(".visually-hidden") ? "" : head.textContent.trim());
      const labels = headers.flatMap((head) => Array(head.colSpan).fill(getHeaderText(head)));
      for (const row of naqd.queryAll("tbody tr, tfoot tr", table)) {
        let column = 0;
        for (const cell of row.cells) {
          if (labels[column] && cell.colSpan === 1) cell.dataset.label ??= labels[column];
          if (!cell.children.length && !cell.textContent.trim()) cell.textContent = "";
          column += cell.colSpan;
        }
      }
    }
    for (const all of naqd.queryAll("[data-select-all]")) all.parentElement.dataset.label = all.ariaLabel;
    renderSelection();
  });
  addEventListener("pageshow", renderSelection);

  naqd.on("click", "[data-select-all]", (all) => {
    for (const checkbox of naqd.queryAll("[data-row-checkbox]:enabled", all.closest("table"))) checkbox.checked = all.checked;
  });
  naqd.on("click", "[data-row-checkbox]", (checkbox, event) => {
    const checkboxes = naqd.queryAll("[data-row-checkbox]:enabled", getSelectionRoot(checkbox));
    if (event.shiftKey && checkboxes.includes(lastSelected)) {
      const [from, to] = [checkboxes.indexOf(checkbox), checkboxes.indexOf(lastSelected)].sort((a, b) => a - b);
      for (const between of checkboxes.slice(from, to + 1)) between.checked = checkbox.checked;
    }
    lastSelected = checkbox;
  });
  naqd.on("change", "[data-row-checkbox], [data-select-all]", renderSelection);

  naqd.on("click", ".table tbody tr, [data-row]", (row, event) => {
    if (event.target.closest(CONTROLS) || !getSelection().isCollapsed) return;
    if (event.target.closest(".checkbox-cell")) row.querySelector("[data-row-checkbox]")?.click();
    else if (getRowLink(row) && (event.ctrlKey || event.metaKey)) open(getRowLink(row).href);
    else getRowLink(row)?.click();
  });

  const getCurrentRow = () => document.querySelector("[data-current-row]");
  const moveCurrentRow = (step) => {
    const rows = naqd.queryAll(".table tbody tr, [data-row]").filter((row) => row.offsetParent);
    const from = getCurrentRow();
    const to = rows[Math.max(0, Math.min(rows.length - 1, rows.indexOf(from) + step))];
    if (!to) return;
    from?.removeAttribute("data-current-row");
    to.setAttribute("data-current-row", "");
    to.tabIndex = -1;
    to.focus();
  };
  naqd.rowKeys = {
    j: () => moveCurrentRow(1),
    k: () => moveCurrentRow(-1),
    x: () => getCurrentRow()?.querySelector("[data-row-checkbox]")?.click(),
    enter: () => document.activeElement === getCurrentRow() && getRowLink(getCurrentRow())?.click(),
  };
}
