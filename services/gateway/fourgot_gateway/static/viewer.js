// The image viewer. Results may still be arriving, so it looks them up at each step.
"use strict";
{
  const SWIPE_PIXELS = 50;
  const part = (selector = "") => document.querySelector(`#viewer ${selector}`);
  const pictures = () => [...document.querySelectorAll(".result:has(.size)")];
  let shown, touched;

  const show = (result) => {
    if (!result) return;
    shown = result;
    const [link, size, all] = [result.querySelector("h2 a"), result.querySelector(".size"), pictures()];
    // The thumbnail stands in until the large picture has come, and stays if it cannot be had.
    Object.assign(part("img"), { src: result.querySelector(".picture img").src, alt: link.textContent, style: "" });
    const large = Object.assign(new Image(), { src: size.dataset.large });
    large.onload = () => shown === result && (part("img").src = large.src);
    part("h2").textContent = link.textContent;
    part(".hint").textContent = [result.querySelector("cite").textContent, size.dataset.size].filter(Boolean).join(" · ");
    part(".source").href = link.href;
    part(".original").href = size.href;
    part(".previous").ariaDisabled = result === all[0];
    part(".next").ariaDisabled = result === all.at(-1);
    if (!part().open) part().showModal();
  };
  const step = (by) => show(pictures()[pictures().indexOf(shown) + by]);
  const forwards = () => (document.dir === "rtl" ? -1 : 1);

  document.addEventListener("click", (event) => {
    const { target } = event;
    const result = target.closest("a.picture, .size")?.closest(".result:has(.size)");
    if (result && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      show(result);
    } else if (target.closest("#viewer .previous")) step(-1);
    else if (target.closest("#viewer .next")) step(1);
    else if (target.closest("#viewer .close")) part().close();
  });
  document.addEventListener("keydown", (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && part()?.open && !event.altKey) step(by * forwards());
  });
  document.addEventListener("pointerdown", (event) => (touched = event.target.closest("#viewer .stage") && event));
  document.addEventListener("pointerup", ({ clientX }) => {
    const moved = touched ? touched.clientX - clientX : 0;
    if (Math.abs(moved) > SWIPE_PIXELS) step(Math.sign(moved) * forwards());
  });
  document.addEventListener("close", ({ target }) => target === part() && shown.querySelector(".size").focus(), true);
}
