// The annotators' page: its keys, its draft, and sending again after a lost connection.
import { setUpMarking } from "./marking.js";

const RETRY_MS = 3000;
const SETTLE_MS = 300; // so long after an item appears, a second click is still meant for the last one
const DRAFT = "annotation-draft";

const byId = (id) => document.getElementById(id);
const say = (text) => (byId("spoken").textContent = text);

let sheet = null;
let shownAt = -Infinity; // a page that has just loaded follows no item
let sending = null;
let unsent = null;
let undoWaits = false;
let retry = 0;

function setUpQuestions(form) {
  const questions = [...form.querySelectorAll(".question")];
  const entry = (question) => question.querySelector(":checked") ?? question.querySelector("input");
  const unanswered = () => questions.find((each) => each.querySelector(":invalid"));
  return {
    start: entry(questions[0]),
    // Where to go on with answers that are partly there, so that the next key overwrites none.
    resume: () => (unanswered() ? entry(unanswered()) : byId("save")),
    press(key) {
      const current = document.activeElement.closest(".question") ?? unanswered();
      const options = [...(current?.querySelectorAll("[data-key]") ?? [])];
      const option = options.find((each) => each.dataset.key === key);
      if (!option) return false;
      option.click();
      const next = questions[questions.indexOf(current) + 1];
      (next ? entry(next) : byId("save")).focus();
      return true;
    },
  };
}

// What isn't saved yet outlasts a reload, and signing in again.
const drafted = (form) => [...form.querySelectorAll("[type=radio], [type=checkbox], [type=number], #made")];
const stateOf = (input) => (["radio", "checkbox"].includes(input.type) ? "checked" : "value");

function keepDraft(form) {
  const values = drafted(form).map((input) => input[stateOf(input)]);
  sessionStorage.setItem(DRAFT, JSON.stringify({ of: form.dataset.draft, values }));
}

function restoreDraft(form) {
  const draft = JSON.parse(sessionStorage.getItem(DRAFT));
  if (draft?.of !== form.dataset.draft || draft.values.length !== drafted(form).length) return;
  drafted(form).forEach((input, index) => {
    input[stateOf(input)] = draft.values[index];
  });
}

function setUp({ isPageLoad = false } = {}) {
  const form = byId("vote");
  sheet = null;
  if (form) {
    restoreDraft(form);
    sheet = form.querySelector(".markable") ? setUpMarking(form, say) : setUpQuestions(form);
    form.addEventListener("change", () => keepDraft(form));
  }
  const resumed = isPageLoad ? sheet?.resume?.() : null;
  (resumed ?? sheet?.start ?? byId("work")).focus({ preventScroll: true });
  byId("work").scrollIntoView({ block: "nearest" });
  say((byId("texts") ?? byId("work")).innerText.slice(0, 1000));
}

function pressInSkip(key, event) {
  const reason = byId("skip").querySelectorAll("[name=reason]")[key - 1];
  if (key === "escape") {
    byId("skipping").open = false;
    sheet.start.focus();
  } else if (key === "enter") byId("skip").requestSubmit();
  else if (reason && event.target !== byId("note")) {
    reason.click();
    (byId("note").required ? byId("note") : reason).focus();
  } else return false;
  return true;
}

// An answer that is on its way or unsent may or may not have arrived, so it is saved first and then undone.
function undo() {
  const pending = sending ?? unsent;
  if (!pending) return byId("undo")?.requestSubmit();
  undoWaits = pending !== byId("undo");
  byId("undo-waits").hidden = !undoWaits;
}

function press(key, event) {
  if (event.target.closest("#skip")) return pressInSkip(key, event);
  const article = document.querySelector("#texts .article");
  if (key === "enter") {
    if (event.target.closest("a, button, summary")) return false;
    byId("vote")?.requestSubmit();
  } else if (key === "u") undo();
  else if (key === "g") byId("guidelines").toggleAttribute("open");
  else if (key === "s" && sheet) {
    byId("skipping").open = true;
    byId("skip").querySelector("[name=reason]").focus();
  } else if (article && (key === "arrowup" || key === "arrowdown")) {
    article.scrollBy(0, key === "arrowup" ? -80 : 80);
  } else return sheet?.press(key, event) ?? false;
  return true;
}

// With a layout that isn't Latin, a key goes by its place on the keyboard.
function keyOf(event) {
  const isOtherScript = /^\P{ASCII}$/u.test(event.key);
  return ((isOtherScript && /^(?:Key|Digit)(.)$/.exec(event.code)?.[1]) || event.key).toLowerCase();
}

document.addEventListener("keydown", (event) => {
  const isInReach = event.target === document.body || event.target.closest(".desk");
  if (!isInReach || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const key = keyOf(event);
  const isHeldDown = event.repeat && /^([a-z]|enter)$/.test(key) && event.target !== byId("note");
  if (isHeldDown || press(key, event)) event.preventDefault();
});

document.addEventListener("click", (event) => {
  const isSecond = event.detail > 1 || (event.detail === 1 && performance.now() - shownAt < SETTLE_MS);
  if (isSecond && event.target.closest("#work button")) event.preventDefault();
});

document.addEventListener("change", ({ target }) => {
  if (target.name === "reason") byId("note").required = target.value === "other";
});

// The same request can be sent any number of times: the site applies it once.
function sendAgain() {
  if (unsent?.isConnected) unsent.requestSubmit();
}

for (const name of ["htmx:sendError", "htmx:timeout", "htmx:responseError"]) {
  document.addEventListener(name, (event) => {
    event.stopPropagation();
    if (event.detail.xhr.status && event.detail.xhr.status < 500) return location.reload();
    [sending, unsent] = [null, event.target];
    byId("connection").hidden = false;
    clearTimeout(retry);
    retry = setTimeout(sendAgain, RETRY_MS);
  }, { capture: true });
}
addEventListener("online", sendAgain);
document.addEventListener("htmx:confirm", (event) => {
  const pending = sending ?? unsent;
  if (!pending || event.target === pending) return;
  event.preventDefault(); // it would take the place of what is pending
  if (event.target === byId("undo")) undo();
});
document.addEventListener("htmx:beforeSend", ({ target }) => (sending = target));
addEventListener("beforeunload", (event) => {
  if (unsent) event.preventDefault();
});

document.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
  if (detail.xhr.status >= 500) return;
  sending = unsent = null;
  undoWaits &&= detail.xhr.status === 200;
  byId("connection").hidden = byId("undo-waits").hidden = true;
});
document.addEventListener("htmx:beforeSwap", (event) => {
  // A whole page, as when the form's token is from before a new sign-in.
  if (event.detail.shouldSwap && !event.detail.serverResponse.includes('id="work"')) {
    event.preventDefault();
    location.reload();
  }
});
document.addEventListener("htmx:afterSettle", () => {
  shownAt = performance.now();
  setUp();
  if (undoWaits) {
    undoWaits = false;
    undo();
  }
});

setUp({ isPageLoad: true });
