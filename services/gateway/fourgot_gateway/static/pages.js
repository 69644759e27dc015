// Keys, menus, copying, completions and the place on the page. Every page works without this.
// It runs while results are still arriving, so it listens on the document and looks things up late.
"use strict";
{
  const one = (selector) => document.querySelector(selector);

  // Keys

  const step = (by) => {
    const results = [...document.querySelectorAll(".result")];
    const at = results.indexOf(document.activeElement.closest(".result"));
    const firstInView = results.find((result) => result.getBoundingClientRect().top >= 0);
    const next = at < 0 ? firstInView : results[at + by];
    next?.querySelector("h2 a").focus({ preventScroll: true, focusVisible: true });
    next?.scrollIntoView({ block: "nearest" });
  };

  const KEYS = {
    "/": () => {
      one("#q").focus();
      one("#q").select();
    },
    j: () => step(1),
    k: () => step(-1),
    h: () => one("a[rel=prev]")?.click(),
    l: () => one("a[rel=next]")?.click(),
    r: () => one("#research")?.click(),
    "?": () => one("#help")?.togglePopover(),
  };

  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (event.target.id === "q") return completions ? completions.steer(event) : event.key === "Escape" && event.target.blur();
    if (event.key === "Escape" && !one(":modal")) return one(".menu[open]") ? closeMenu() : one("dialog.late[open]")?.close();
    if (event.target.closest("input, textarea, select, :modal") || !Object.hasOwn(KEYS, event.key)) return;
    event.preventDefault();
    KEYS[event.key]();
  });

  // Menus

  const closeMenu = () => {
    const menu = one(".menu[open]");
    if (menu?.contains(document.activeElement)) menu.firstElementChild.focus();
    menu?.removeAttribute("open");
  };

  document.addEventListener("click", ({ target }) => target.closest(".menu") || closeMenu());

  // The visitor's place. Leaving the list notes it; Previous, a site rule or Back returns to it.

  const here = () => one("#sites [name=back]")?.value;
  const addressOf = (result) => result.querySelector("h2 a").href;
  const notes = () => JSON.parse(sessionStorage[`place ${here()}`] ?? "{}");
  const note = (changes) => here() && (sessionStorage[`place ${here()}`] = JSON.stringify({ ...notes(), ...changes }));

  const notePlace = (used) => {
    const results = [...document.querySelectorAll(".result")];
    const inView = results.filter((result) => result.getBoundingClientRect().bottom > 0).slice(0, 10);
    // The result that was used, then those nearest to it, for when it has gone.
    const at = results.indexOf(used);
    const nearest = used ? [...results.slice(at), ...results.slice(0, at).reverse()] : inView.slice(-1);
    note({ scrollY, tops: inView.map((result) => [addressOf(result), result.getBoundingClientRect().top]), focus: nearest.slice(0, 30).map(addressOf) });
  };

  const returnToPlace = () => {
    const returning = sessionStorage.returning;
    const wentBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
    sessionStorage.removeItem("returning");
    if (!returning && !wentBack) return sessionStorage.removeItem(`place ${here()}`);
    const place = notes();
    if (place.closed) one(".instant")?.remove();
    if (wentBack) one(".toast")?.remove(); // it told of a change when that was new
    const results = [...document.querySelectorAll(".result")];
    const find = (address) => results.find((result) => addressOf(result) === address);
    if (returning && place.tops) {
      history.replaceState(null, "", location.pathname + location.search);
      // Results may have come or gone above. Go by the one that has moved least, which is not the one just pinned.
      const places = place.tops.flatMap(([address, top]) => (find(address) ? [scrollY + find(address).getBoundingClientRect().top - top] : []));
      places.sort((a, b) => Math.abs(a - place.scrollY) - Math.abs(b - place.scrollY));
      scrollTo(0, place.scrollY && (places[0] ?? place.scrollY));
    }
    place.focus?.map(find).find(Boolean)?.querySelector("h2 a").focus({ preventScroll: true });
  };

  document.addEventListener("click", ({ target }) => {
    if (target.closest("a[rel=next], a[rel=prev], .result :is(a, button), #sites")) notePlace(target.closest(".result"));
    if (target.closest("a[rel=prev], [form=sites]:not([name=url]), #sites")) sessionStorage.returning = true;
  });
  document.addEventListener("close", ({ target }) => target.matches(".late") && note({ closed: true }), true);
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", returnToPlace);
  else returnToPlace();

  // A picture that cannot be had leaves an empty frame, not a broken icon.
  document.addEventListener("error", ({ target }) => target.matches?.("img") && (target.style.opacity = 0), true);

  // Copy buttons

  const copy = (button) => {
    const shown = button.querySelector("span");
    const label = (button.dataset.label ??= shown.textContent);
    // navigator.clipboard is missing on plain HTTP, which is how many home instances are reached.
    const fill = (event) => {
      event.clipboardData.setData("text/plain", button.dataset.text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    shown.textContent = document.execCommand("copy") ? button.dataset.copied : button.dataset.failed;
    document.removeEventListener("copy", fill);
    setTimeout(() => (shown.textContent = label), 2000);
  };

  document.addEventListener("click", ({ target }) => target.closest("button.copy") && copy(target.closest("button")));

  // Completions

  const COMPLETIONS = new URL("completions.js", document.currentScript.src);
  let completions;

  document.addEventListener("input", async ({ target }) => {
    if (target.id !== "q" || !target.form.dataset.complete) return;
    completions ??= await import(COMPLETIONS);
    completions.complete();
  });
}
