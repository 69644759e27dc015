// The forms of the account and of the admin panel.

// A second click would send a form twice, and replace a page that shows a secret only once.
addEventListener("submit", (event) => {
  const form = event.target;
  if (!("once" in form.dataset)) return;
  if (form.dataset.once) event.preventDefault();
  form.dataset.once = "sent";
});
addEventListener("pageshow", () => {
  for (const form of document.querySelectorAll("form[data-once]")) form.dataset.once = "";
});

// Reloading that page must not send its form again.
const shown = document.querySelector(".once");
if (shown) history.replaceState(null, "", shown.dataset.back);

// One provider's model, address and key mean nothing to another.
addEventListener("change", ({ target }) => {
  if (target.name !== "provider") return;
  const isAsBefore = target.selectedOptions[0].defaultSelected;
  for (const name of ["base_url", "model", "key"]) {
    const field = target.form.elements[name];
    field.value = isAsBefore ? field.defaultValue : "";
  }
});
