// A finished answer: copying and printing it, closing a citation's passage, and a report's contents.

function copy(button) {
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
}

function closePassages() {
  if (document.activeElement.closest(".cite")) document.activeElement.blur();
  for (const cite of document.querySelectorAll(".cite:hover")) {
    cite.classList.add("closed");
    for (const again of ["mouseleave", "focusin"]) cite.addEventListener(again, () => cite.classList.remove("closed"), { once: true });
  }
}

/** Mark the section that is being read: the last one that begins in the window's upper third. */
function markSection() {
  for (const contents of document.querySelectorAll(".contents")) {
    const links = [...contents.querySelectorAll("a")];
    const current = links.findLast((link) => document.querySelector(link.hash).getBoundingClientRect().top < innerHeight / 3) ?? links[0];
    for (const link of links) link.ariaCurrent = link === current ? "location" : null;
  }
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest(".oracle-box button");
  if (button?.matches(".copy")) copy(button);
  if (button?.matches(".print")) print();
});
document.addEventListener("scroll", markSection, { passive: true });
markSection();
document.addEventListener("keydown", ({ key }) => key === "Escape" && closePassages());
