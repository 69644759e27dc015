// A second click would replace the page that shows a new secret, which is shown only once.
const sent = new Set();
addEventListener("submit", (event) => {
  if (!event.target.matches("[data-single]")) return;
  if (sent.has(event.target)) event.preventDefault();
  sent.add(event.target);
});
addEventListener("pageshow", () => sent.clear());

// Reloading that page must not send its form again.
const shown = document.querySelector(".once");
if (shown) history.replaceState(null, "", shown.dataset.back);

for (const button of document.querySelectorAll("[data-copies]")) {
  button.addEventListener("click", async () => {
    const source = document.querySelector(button.dataset.copies);
    if (source.select) source.select();
    else getSelection().selectAllChildren(source);
    // There is no clipboard over plain HTTP, where the older command copies the selection.
    await (navigator.clipboard?.writeText(source.value ?? source.textContent) ?? document.execCommand("copy"));
    button.textContent = button.dataset.copied;
  });
}
