// The server renders the preview, so the segment count matches the one used for sending.
naqd.on("input", ".sms-template textarea", (textarea) => {
  clearTimeout(textarea.debounceTimer);
  textarea.debounceTimer = setTimeout(async () => {
    const template = textarea.value;
    const response = await naqd.fetch("/admin/integrations/sms/preview", {
      method: "POST",
      body: new URLSearchParams({ template: template.trim() || textarea.placeholder }),
    });
    const html = await response.text();
    if (!response.ok || textarea.value !== template) return;
    textarea.closest(".sms-template").querySelector("[data-preview]").innerHTML = html;
  }, 200);
});
