// Conveniences only: every page works without this script.

document.documentElement.classList.add("has-script");

const TICKS = ".tick input[type=checkbox]";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
let lastTicked = null;
let isSending = false;

// On a phone the navigation is one row that scrolls sideways.
function showPresentPage() {
  const entry = document.querySelector("nav [aria-current]");
  entry?.closest("nav").scrollTo(entry.offsetLeft - innerWidth / 3, 0);
}
showPresentPage();

// A form marked `in-place` is sent in the background, and its answer replaces the page where it stands.
document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  if (!form.matches(".in-place") || !button || "leaves" in button.dataset) return;
  event.preventDefault();
  if (isSending) return;
  isSending = true;
  form.setAttribute("aria-busy", "true");
  try {
    const address = button.getAttribute("formaction") ?? form.getAttribute("action");
    const answer = await fetch(address, { method: "POST", body: new URLSearchParams(new FormData(form, button)) });
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    if (!page.querySelector("#content")) return location.reload(); // signed out
    replacePage(page, button);
  } catch {
    showFailure("The Hub did not answer, so this may not have been done. Is `agentmem serve` still running?");
  } finally {
    isSending = false;
    form.removeAttribute("aria-busy");
  }
});

// The second click of a double click would land on the row that has moved up in the meantime.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest(".in-place button")) event.preventDefault();
}, true);

function replacePage(page, button) {
  const wasDone = !page.querySelector(".notices .bad");
  const usedTicks = wasDone && button.closest(".for-ticked") ? all(TICKS, button.form) : [];
  const stillTicked = all(`${TICKS}:checked`).filter((box) => !usedTicks.includes(box)).map((box) => box.value);
  const typed = all("#content .inline input:not([type=hidden])").filter((input) => input.value !== input.defaultValue);
  const row = button.closest(".row")?.id;
  const top = document.querySelector("#content").getBoundingClientRect().top;

  for (const part of ["nav", "#content"]) document.querySelector(part).replaceWith(page.querySelector(part));
  document.querySelector(".notices").replaceChildren(...page.querySelector(".notices").children);
  document.title = page.title;
  showPresentPage();

  for (const box of all(TICKS)) box.checked = stillTicked.includes(box.value);
  for (const old of typed) {
    for (const input of all(`#content .inline input[name="${old.name}"]`)) input.value = old.value;
  }
  scrollBy(0, document.querySelector("#content").getBoundingClientRect().top - top);
  const next = row && document.getElementById(row)?.querySelector(TICKS);
  (next || document.querySelector("main")).focus({ preventScroll: true });
}

function showFailure(text) {
  const notice = Object.assign(document.createElement("p"), { className: "notice bad", role: "alert", textContent: text });
  document.querySelector(".notices").replaceChildren(notice);
}

document.addEventListener("click", ({ target, shiftKey }) => {
  if (target.matches(".dismiss")) target.closest(".notice").remove();
  if (target.matches(".tick-all input")) {
    for (const box of all(TICKS, target.form)) box.checked = target.checked;
  }
  if (target.matches(TICKS)) {
    const boxes = all(TICKS, target.form);
    if (shiftKey && boxes.includes(lastTicked)) {
      const [first, last] = [boxes.indexOf(lastTicked), boxes.indexOf(target)].sort((a, b) => a - b);
      for (const box of boxes.slice(first, last + 1)) box.checked = target.checked;
    }
    target.form.querySelector(".tick-all input").checked = boxes.every((box) => box.checked);
    lastTicked = target;
  }
});

// `/` goes to the search field, and `j` and `k` to the next and the previous checkbox.
document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/") {
    event.preventDefault();
    document.querySelector(".find input")?.select();
  } else if (event.key === "j" || event.key === "k") {
    const boxes = all(TICKS);
    const present = boxes.indexOf(event.target.closest(".row")?.querySelector(TICKS));
    boxes[present + (event.key === "j" ? 1 : -1)]?.focus();
  }
});
