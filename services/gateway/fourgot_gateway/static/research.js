// The oracle box. The server renders every finished state; this shows a run while it goes on.
// Text from pages and models only ever enters the document as text.

const slot = document.getElementById("oracle-slot");
const words = slot.dataset;
const researchButton = document.getElementById("research");
const RETRY_MILLISECONDS = 2000;
const STOP_MILLISECONDS = 8000;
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
  if (!box && response.status === 401) return complain(words.signedOut);
  if (!box) throw new Error(`no box in a response with status ${response.status}`);
  box.querySelector("noscript")?.remove();
  const hadFocus = slot.contains(document.activeElement);
  slot.replaceChildren(box);
  // Back may bring this page from the browser's cache, without the box.
  if (response.ok) history.replaceState({ research: response.url.replace(/(\/box.*)?$/, "/box?latest") }, "");
  if (hadFocus) box.querySelector("h2").focus();
  followBox();
}

/** Send a button's form, and show the run that it starts above the results. */
async function start(button) {
  if (researchButton.disabled) return;
  const body = new URLSearchParams(new FormData(button.form, button));
  button.closest("details")?.removeAttribute("open");
  researchButton.disabled = true;
  try {
    await load(button.getAttribute("formaction") ?? button.form.action, { method: "POST", body });
  } catch {
    complain(words.unreachable);
  }
  researchButton.disabled = false;
}

async function stop(form) {
  const [box, button] = [form.closest("section"), form.querySelector("button")];
  const label = button.textContent;
  box.querySelector(".not-stopped")?.remove();
  Object.assign(button, { textContent: words.stopping, ariaDisabled: true });
  const options = { method: "POST", redirect: "manual", signal: AbortSignal.timeout(STOP_MILLISECONDS) };
  const response = await fetch(form.action, options).catch(() => null);
  if (response?.type === "opaqueredirect") return;
  Object.assign(button, { textContent: label, ariaDisabled: false });
  box.querySelector(".body").prepend(element("p", { className: "not-stopped", role: "alert" }, words.notStopped));
}

function followBox() {
  unfollow();
  const box = slot.querySelector("section");
  if (box?.dataset.events) follow(box);
}

function follow(box) {
  const [eta, plan, feed, draft, sources] = [".eta", ".plan", ".feed", ".draft", ".sources"].map((s) => box.querySelector(s));
  const stream = new EventSource(box.dataset.events);
  let job = "", due = 0, written = "", lost = false;

  function tick() {
    const left = Math.ceil((due - Date.now()) / 1000);
    if (lost) return eta.replaceChildren(words.reconnecting);
    eta.replaceChildren(element("bdi", {}, job));
    if (left > 0) eta.append(element("span", {}, `${left} s`));
  }

  function write(text) {
    written = text;
    draft.replaceChildren(...sketch(written));
  }

  function finish() {
    unfollow();
    load(box.dataset.box).catch(() => {
      eta.textContent = words.reconnecting;
      if (box.isConnected) setTimeout(finish, RETRY_MILLISECONDS);
    });
  }

  const handlers = {
    message(text) {
      box.querySelector(".paused")?.remove();
      feed.append(element("p", { className: "step", dir: "auto" }, text));
    },
    eta(data) {
      const expected = JSON.parse(data);
      [job, due] = [expected.job, Date.now() + expected.seconds * 1000];
      tick();
    },
    plan(data) {
      plan.replaceChildren(...JSON.parse(data).steps.map((step) => planLine(step, plan.dataset)));
    },
    source(data) {
      const line = sourceLine(JSON.parse(data));
      sources.querySelector(`[value="${line.value}"]`)?.remove(); // a report that is taken up again repeats them
      sources.insertBefore(line, [...sources.children].find((other) => other.value > line.value) ?? null);
    },
    delta: (text) => write(written + text),
    reset: () => write(""),
    done: finish,
    open: () => (lost = false),
    // With no data this is the browser's own event: it reconnects by itself, unless it was refused.
    error(text) {
      if (text !== undefined) return finish();
      lost = true;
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

function planLine({ question, state, pages }, labels) {
  const about = JSON.parse(labels.states)[state] + (pages ? ` · ${labels.pages.replace("{}", pages)}` : "");
  return element("li", { className: state }, element("bdi", {}, question), " ", element("small", {}, about));
}

function sourceLine({ number, url, title }) {
  const line = element("li", { value: number });
  if (!/^https?:\/\//i.test(url)) line.append(element("bdi", {}, title));
  else {
    const link = element("a", { href: url, dir: "auto" }, title || url);
    line.append(link, " ", element("small", {}, link.hostname.replace(/^www\./, "")));
  }
  return line;
}

/** Unfinished Markdown without its commonest marks, so that little moves when the answer replaces it. */
function sketch(markdown) {
  return markdown.split(/^ *```.*\n?/m).flatMap((part, index) => (index % 2 ? element("pre", {}, part) : sketchProse(part)));
}

function sketchProse(markdown) {
  const text = markdown.replace(/^#+ (.*)/gm, "**$1**").replace(/^( *)[-*] /gm, "$1• ");
  const emphasise = (piece, index) => (index % 2 ? element("strong", {}, piece) : piece);
  const paragraphs = text.trim().split(/\n{2,}/).filter(Boolean);
  return paragraphs.map((paragraph) => element("p", {}, ...paragraph.split("**").map(emphasise)));
}

/** Whether the search form still holds the search whose results are on this page. */
function showsSearch() {
  const query = researchButton?.form.elements.q;
  return Boolean(query?.value.trim()) && query.value === query.defaultValue;
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  const researchesSearch = form === researchButton?.form && submitter?.formMethod === "post";
  if (form.matches(".stop")) {
    event.preventDefault();
    stop(form);
  } else if ((researchesSearch || form.matches(".again")) && showsSearch()) {
    event.preventDefault();
    start(submitter);
  }
});

followBox();
const arrival = performance.getEntriesByType("navigation")[0].type;
if (arrival === "navigate" && !location.hash) document.querySelector(".question[autofocus]")?.scrollIntoView();
if (arrival === "navigate" && "unlessBack" in slot.dataset) start(researchButton);
if (arrival === "back_forward" && history.state?.research && !slot.querySelector("section")) load(history.state.research);
