// Drag and drop, upload progress and network errors. Every page also works without this file.
"use strict";

const MEGABYTE = 1024 * 1024;
const REFRESH_TIMEOUT_MS = 15000;

const isPlainText = (xhr) => xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");

// The message goes above what the site said last, such as the faults that are being mended.
function showError(text) {
  const message = Object.assign(document.createElement("p"), { id: "failure", className: "callout error", textContent: text });
  message.setAttribute("role", "alert");
  document.getElementById("failure")?.remove();
  document.getElementById("outcome").prepend(message);
  return message;
}

function offerSignIn(message) {
  message.append(" ", Object.assign(document.createElement("a"), { href: "/accounts/login/", target: "_blank", textContent: "Sign in" }));
}

// Signing in again, in another tab, replaces the token that this page was loaded with.
function renewToken(form) {
  const token = /(?:^|; )csrftoken=(\w+)/.exec(document.cookie)?.[1];
  if (token) form.elements.csrfmiddlewaretoken.value = token;
}

// A browser won't send a file that has changed since it was chosen, and reports a network error.
async function changedFile(form) {
  const input = form.querySelector("input[type=file]");
  for (const file of input?.files ?? []) {
    if (await file.slice(0, 1).arrayBuffer().then(() => false, () => true)) {
      input.value = form.querySelector(".chosen").textContent = "";
      return file;
    }
  }
}

// A file may be dropped anywhere: a near miss would otherwise leave the page to open it.
function acceptDrops(zone) {
  const input = zone.querySelector("input");
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    zone.classList.add("over");
  });
  document.addEventListener("dragleave", () => zone.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    zone.classList.remove("over");
    input.files = event.dataTransfer.files;
    input.dispatchEvent(new Event("change"));
  });
}

function setUpUpload(form) {
  const zone = form.querySelector(".dropzone");
  const input = zone.querySelector("input");
  const progress = form.querySelector("progress");
  const outcome = document.getElementById("outcome");

  input.addEventListener("change", () => {
    const files = [...input.files];
    const tooLarge = files.reduce((sum, file) => sum + file.size, 0) > zone.dataset.maxMb * MEGABYTE;
    const fault = tooLarge ? `Too large: an upload may hold ${zone.dataset.maxMb} MB. Try a zip of the file.` : "";
    zone.querySelector(".chosen").textContent = files.map((file) => file.name).join(", ");
    input.setCustomValidity(fault);
    outcome.replaceChildren();
    if (fault) showError(fault);
  });
  form.addEventListener("submit", () => renewToken(form), { capture: true });

  acceptDrops(zone);

  // A preview is of the choices that it was made with.
  form.addEventListener("input", (event) => {
    if (event.target !== input && !form.contains(outcome)) outcome.replaceChildren();
  });

  form.addEventListener("htmx:xhr:progress", ({ detail }) => {
    if (detail.loaded < detail.total) progress.value = detail.loaded / detail.total;
    else progress.removeAttribute("value");
  });
  outcome.addEventListener("htmx:afterSwap", (event) => {
    if (event.target !== outcome) return;
    outcome.scrollIntoView({ block: "nearest" });
    if (outcome.querySelector("#submission") && !outcome.querySelector("fieldset")) {
      input.value = ""; // so that a second click doesn't send it twice
      zone.querySelector(".chosen").textContent = "";
    }
  });
}

document.querySelectorAll("form[data-upload]").forEach(setUpUpload);

// A part of the page that refreshes itself says so when it no longer can.
function markStale(part, cause) {
  if (part.classList.contains("stale")) return;
  const text = `${cause} What follows is from before ${new Date().toLocaleTimeString()}, and may be out of date.`;
  const notice = Object.assign(document.createElement("p"), { className: "callout error stale-notice", textContent: text });
  notice.setAttribute("role", "alert");
  part.classList.add("stale");
  part.prepend(notice);
}

function showFailure(source, cause, advice) {
  if (source.matches("form")) showError(`${cause} ${advice}`.trim());
  else markStale(source, cause);
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb === "get") detail.timeout = REFRESH_TIMEOUT_MS;
});
for (const name of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(name, async ({ target }) => {
    const changed = target.matches("form") && (await changedFile(target));
    if (changed) showError(`${changed.name} has changed since you chose it, so nothing was sent. Choose it again.`);
    else showFailure(target, "The site can't be reached.", "Check your connection.");
  });
}
// The site sends its error pages to htmx as plain text, which is shown and not swapped in.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (isPlainText(detail.xhr)) Object.assign(detail, { shouldSwap: false, isError: true });
  else if (detail.shouldSwap) detail.target.classList.remove("stale");
});
document.addEventListener("htmx:responseError", ({ target, detail: { xhr } }) => {
  if (xhr.status === 401) offerSignIn(showError(xhr.responseText));
  else if (isPlainText(xhr)) showFailure(target, xhr.responseText, "");
  else showFailure(target, `The site answered with error ${xhr.status}.`, "Please try again.");
});

// The second click of a double click would discard the answer to the first, such as a new token.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post]:not([hx-post]) button")) event.preventDefault();
});
