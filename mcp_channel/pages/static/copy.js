// The Clipboard API exists only in secure contexts. Elsewhere the button stays hidden and the text is selectable.
for (const button of navigator.clipboard ? document.querySelectorAll(".copyable button") : []) {
  const label = button.textContent;
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = button.dataset.copied;
    setTimeout(() => (button.textContent = label), 2000);
  });
}
