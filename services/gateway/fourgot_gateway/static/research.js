// The oracle box. The server renders every finished state; this shows a run while it goes on.
// Text from pages and models only ever enters the document as text.

const slot = document.getElementById("oracle-slot");
const researchButton = document.getElementById("research");
const RETRY_MILLISECONDS = 2000;
let unfollow = () => {};

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function complain(text) {
  unfollow();
  slot.replaceChildren(element("p", { className: "oracle-box", role: "alert" }, text));
}

/** Replace the box with the one on another page of ours. Throws if trying again may help. */
async function load(url, options) {
  const response = await fetch(url, options);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const box = page.querySelector("#oracle-slot > section");
  if (!box && response.status === 404) return slot.replaceChildren(); // it has been deleted
  if (!box && response.status === 401) return complain("You have been signed out. Sign in again.");
  if (!box) throw new Error(`no box in a response with status ${response.status}`);
  box.querySelector("noscript")?.remove();
  const hadFocus = slot.contains(document.activeElement);
  slot.replaceChildren(box);
  // Back may bring this page from the browser's cache, without the box.
  if (response.ok) history.replaceState({ research: response.url }, "");
  if (hadFocus) box.querySelector("h2").focus();
  enliven();
}

/** Research the search that this page shows. */
async function start() {
  const { form, formAction } = researchButton;
  researchButton.disabled = true;
  try {
    await load(formAction, { method: "POST", body: new URLSearchParams(new FormData(form)) });
  } catch {
    complain("The server did not answer. Check your connection, and press Research again.");
  }
  researchButton.disabled = false;
}

function enliven() {
  unfollow();
  const box = slot.querySelector("section");
  if (box?.dataset.events) follow(box);
  box?.querySelector(".copy")?.removeAttribute("hidden");
}

function follow(box) {
  const [eta, feed, draft, sources] = [".eta", ".feed", ".draft", ".sources"].map((s) => box.querySelector(s));
  const stream = new EventSource(box.dataset.events);
  let job = "", due = 0, written = "";

  function tick() {
    const left = Math.ceil((due - Date.now()) / 1000);
    eta.replaceChildren(element("bdi", {}, job));
    if (left > 0) eta.append(element("span", {}, `${left} s`));
  }

  function write(text) {
    written = text;
    draft.replaceChildren(...sketch(written));
  }

  function finish() {
    unfollow();
    load(box.dataset.page).catch(() => {
      eta.textContent = "Reconnecting";
      if (box.isConnected) setTimeout(finish, RETRY_MILLISECONDS);
    });
  }

  const handlers = {
    message: (text) => feed.append(element("p", { className: "step", dir: "auto" }, text)),
    eta(data) {
      const expected = JSON.parse(data);
      [job, due] = [expected.job, Date.now() + expected.seconds * 1000];
      tick();
    },
    source(data) {
      const line = sourceLine(JSON.parse(data));
      sources.insertBefore(line, [...sources.children].find((other) => other.value > line.value) ?? null);
    },
    delta: (text) => write(written + text),
    reset: () => write(""),
    done: finish,
    // With no data this is the browser's own event: it reconnects by itself, unless it was refused.
    error(text) {
      if (text !== undefined) return finish();
      [job, due] = ["Reconnecting", 0];
      if (stream.readyState === EventSource.CLOSED) setTimeout(finish, RETRY_MILLISECONDS);
    },
  };
  for (const [name, handle] of Object.entries(handlers)) stream.addEventListener(name, ({ data }) => handle(data));
  const clock = setInterval(tick, 250);
  unfollow = () => {
    stream.close();
    clearInterval(clock);
  };
}

function sourceLine({ number, url, title }) {
  const line = element("li", { value: number });
  if (!/^https?:\/\//i.test(url)) line.append(title);
  else {
    const link = element("a", { href: url, dir: "auto" }, title || url);
    line.append(link, " ", element("small", {}, link.hostname.replace(/^www\./, "")));
  }
  return line;
}

/** Unfinished Markdown without its commonest marks, so that little moves when the answer replaces it. */
function sketch(markdown) {
  const text = markdown.replace(/^#+ (.*)/gm, "**$1**").replace(/^( *)[-*] /gm, "$1• ");
  const emphasise = (piece, index) => (index % 2 ? element("strong", {}, piece) : piece);
  const paragraphs = text.split(/\n{2,}/).filter(Boolean);
  return paragraphs.map((paragraph) => element("p", {}, ...paragraph.split("**").map(emphasise)));
}

function copy(button) {
  // navigator.clipboard is missing on plain HTTP, which is how many home instances are reached.
  const fill = (event) => {
    event.clipboardData.setData("text/plain", button.closest("section").dataset.markdown);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  button.textContent = document.execCommand("copy") ? "Copied" : "Use Export";
  document.removeEventListener("copy", fill);
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

/** Whether the search form still holds the search whose results are on this page. */
function showsSearch() {
  const query = researchButton?.form.elements.q;
  return Boolean(query?.value.trim()) && query.value === query.defaultValue;
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  const again = form.matches(".again") && !form.elements.parent;
  if (form.matches(".stop")) {
    event.preventDefault();
    fetch(form.action, { method: "POST", redirect: "manual" });
  } else if ((again || event.submitter === researchButton) && showsSearch()) {
    event.preventDefault();
    start();
  }
});
slot.addEventListener("click", ({ target }) => target.matches(".copy") && copy(target));
slot.addEventListener("keydown", ({ key, target }) => key === "Escape" && target.closest(".cite") && target.blur());

enliven();
const arrival = performance.getEntriesByType("navigation")[0].type;
if (arrival === "navigate" && "unlessBack" in slot.dataset) start();
if (arrival === "back_forward" && history.state?.research && !slot.querySelector("section")) load(history.state.research);
