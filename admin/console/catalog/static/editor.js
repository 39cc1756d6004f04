// The product editor: adding and ordering variants, and activeUploadCount and ordering pictures.
{
  const editor = document.getElementById("editor");
  const tiles = document.getElementById("tiles");
  const variants = document.getElementById("variants");
  const errors = document.getElementById("upload-errors");
  const markChanged = () => (editor.dataset.changed = "");

  naqd.on("click", "[data-move]", (button) => {
    const item = button.closest("[data-item]");
    if (button.dataset.move < 0) item.previousElementSibling?.before(item);
    else item.nextElementSibling?.after(item);
    button.focus();
    markChanged();
  });
  naqd.on("click", "[data-remove]", (button) => {
    button.closest("[data-item]").remove();
    markChanged();
  });

  naqd.on("click", "[data-add-variant]", () => {
    const numbers = naqd.queryAll('[name=row][value^="new"]').map((row) => Number(row.value.slice(3)));
    const rowKey = `new${Math.max(0, ...numbers) + 1}`;
    const lastPrice = variants.querySelector('tr:last-child [name^="price-"]')?.value ?? "";
    const rowHtml = document.getElementById("variant-row").innerHTML;
    variants.insertAdjacentHTML("beforeend", rowHtml.replaceAll("ROW", rowKey));
    const newRow = variants.lastElementChild;
    newRow.querySelector('[name^="price-"]').value = lastPrice;
    newRow.dispatchEvent(new Event("naqd:refreshed", { bubbles: true }));
    newRow.querySelector('[name^="sku-"]').focus();
  });

  const uploadFile = async (file) => {
    const body = new FormData();
    body.append("file", file);
    const response = await naqd.fetch("/admin/products/media", { method: "POST", body }).catch(() => null);
    const fragment = document.createElement("template");
    if (response?.ok || response?.status === 422) fragment.innerHTML = await response.text();
    const tile = fragment.content.querySelector(".tile");
    if (tile) {
      if (tile.dataset.kind === "video") tiles.querySelector("[data-kind=video]")?.remove();
      tiles.append(tile);
      markChanged();
    } else {
      const textContent = `${file.name}: ${fragment.content.textContent.trim() || errors.dataset.failed}`;
      errors.append(Object.assign(document.createElement("p"), { className: "error", textContent }));
    }
  };

  let activeUploadCount = 0;
  const uploadFiles = async (files) => {
    const saveButton = document.getElementById("save");
    errors.replaceChildren();
    saveButton.disabled = ++activeUploadCount > 0;
    for (const file of files) await uploadFile(file);
    saveButton.disabled = --activeUploadCount > 0;
  };
  naqd.on("change", "#add-media", async (input) => {
    await uploadFiles([...input.files]);
    input.value = "";
  });

  let draggedTile = null;
  naqd.on("dragstart", ".tile", (tile) => (draggedTile = tile));
  naqd.on("dragend", ".tile", () => (draggedTile = null));
  naqd.on("dragover", "[data-drop]", (_area, event) => event.preventDefault());
  naqd.on("drop", "[data-drop]", (_area, event) => {
    event.preventDefault();
    const target = event.target.closest(".tile");
    if (!draggedTile) return uploadFiles([...event.dataTransfer.files]);
    if (!target || target === draggedTile) return;
    const isAfter = draggedTile.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_FOLLOWING;
    target[isAfter ? "after" : "before"](draggedTile);
    markChanged();
  });
}
