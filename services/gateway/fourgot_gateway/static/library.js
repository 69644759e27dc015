// Saving to the library without leaving the page, and following an import. Both work without this too.
const { library, saving, saved, failed } = document.currentScript.dataset;

document.addEventListener("submit", async (event) => {
  const button = event.submitter;
  const action = new URL(button?.getAttribute("formaction") ?? event.target.getAttribute("action") ?? "", location);
  if (!button || action.pathname !== library || location.pathname.startsWith(library)) return;
  event.preventDefault();
  if (button.ariaDisabled) return;
  const body = new URLSearchParams(new FormData(event.target, button));
  button.ariaLive = "polite";
  button.ariaDisabled = "true";
  button.textContent = saving;
  const response = await fetch(library, { method: "POST", body, headers: { Accept: "application/json" } }).catch(() => null);
  const refusal = response?.ok ? null : await response?.json().catch(() => null);
  button.textContent = response?.ok ? saved : (refusal?.error ?? failed);
  button.ariaDisabled = response?.ok || null;
});

async function followImport() {
  while (document.querySelector("#import[data-waiting]")) {
    await new Promise((resolve) => setTimeout(resolve, 2000));
    const response = await fetch(library + location.search).catch(() => null);
    if (!response?.ok) continue;
    const now = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const id of ["import", "items"]) {
      const shown = document.getElementById(id);
      if (!shown.contains(document.activeElement)) shown.replaceWith(now.getElementById(id));
    }
  }
}
addEventListener("pageshow", followImport, { once: true });
