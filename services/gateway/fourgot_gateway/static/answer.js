// A finished answer: its Copy buttons, and closing a citation's passage.

function copy(button) {
  const label = (button.dataset.label ??= button.textContent);
  // navigator.clipboard is missing on plain HTTP, which is how many home instances are reached.
  const fill = (event) => {
    event.clipboardData.setData("text/plain", button.dataset.text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  button.textContent = document.execCommand("copy") ? "Copied" : "Could not copy";
  document.removeEventListener("copy", fill);
  setTimeout(() => (button.textContent = label), 2000);
}

function closePassages() {
  if (document.activeElement.closest(".cite")) document.activeElement.blur();
  for (const cite of document.querySelectorAll(".cite:hover")) {
    cite.classList.add("closed");
    for (const again of ["mouseleave", "focusin"]) cite.addEventListener(again, () => cite.classList.remove("closed"), { once: true });
  }
}

document.addEventListener("click", ({ target }) => target.matches(".oracle-box .copy") && copy(target));
document.addEventListener("keydown", ({ key }) => key === "Escape" && closePassages());
