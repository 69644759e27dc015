// Completions for the search box, as an ARIA combobox. pages.js loads this at the first letter.

const box = document.querySelector("#q");
const PAUSE_MS = 120;
const list = Object.assign(document.createElement("ul"), { id: "completions", role: "listbox" });
let typed = "";
let chosen = -1;
let timer, asking;

const show = (texts = [], meanings = []) => {
  clearTimeout(timer);
  asking?.abort();
  chosen = -1;
  list.replaceChildren(...texts.map((text, index) => {
    const option = Object.assign(document.createElement("li"), { id: `completion-${index}`, role: "option", dir: "auto" });
    option.append(text, Object.assign(document.createElement("span"), { className: "hint", textContent: meanings[index] ?? "" }));
    return option;
  }));
  list.ariaLabel = box.form.dataset.label;
  list.hidden = !texts.length;
  if (!list.isConnected) box.parentElement.append(list);
  Object.assign(box, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: !list.hidden });
  box.setAttribute("aria-controls", list.id);
  box.removeAttribute("aria-activedescendant");
};

const ask = async () => {
  asking = new AbortController();
  try {
    const url = `${box.form.dataset.complete}?${new URLSearchParams({ q: typed })}`;
    const [, texts, meanings] = await (await fetch(url, { signal: asking.signal })).json();
    show(texts, meanings);
  } catch (error) {
    if (error.name !== "AbortError") show();
  }
};

const accept = (option) => {
  const text = option.firstChild.textContent;
  const awaitsQuery = /^[!:]\S+$/.test(text);
  box.value = awaitsQuery ? `${text} ` : text;
  show();
  if (!awaitsQuery) box.form.requestSubmit();
};

export const steer = (event) => {
  const options = [...list.children];
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") {
    options.length ? show() : box.blur();
  } else if (event.key === "Enter" && chosen >= 0) {
    accept(options[chosen]);
  } else if (by && options.length) {
    // One place more than there are options: what was typed.
    chosen = ((chosen + 1 + by + options.length + 1) % (options.length + 1)) - 1;
    options.forEach((option, index) => (option.ariaSelected = index === chosen));
    box.value = options[chosen]?.firstChild.textContent ?? typed;
    box.setAttribute("aria-activedescendant", options[chosen]?.id ?? "");
  } else {
    return;
  }
  event.preventDefault();
};

export const complete = () => {
  typed = box.value;
  chosen = -1;
  clearTimeout(timer);
  asking?.abort();
  if (typed.trim() && document.activeElement === box) timer = setTimeout(ask, PAUSE_MS);
  else show();
};

box.addEventListener("focusout", () => show());
list.addEventListener("mousedown", (event) => event.preventDefault()); // the box keeps the focus
list.addEventListener("click", ({ target }) => target.closest("li") && accept(target.closest("li")));
