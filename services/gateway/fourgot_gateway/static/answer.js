// A finished answer: printing it, closing a citation's passage, and a report's contents.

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

document.addEventListener("click", ({ target }) => target.closest(".print") && print());
document.addEventListener("scroll", markSection, { passive: true });
markSection();
document.addEventListener("keydown", ({ key }) => key === "Escape" && closePassages());
