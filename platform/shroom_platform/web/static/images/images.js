// Sends the chosen images in parts that each fit the site's limit on an upload.
"use strict";

const FILES_PER_PART = 100; // Django takes no more in one request.

function inParts(files, mostBytes) {
  const parts = [];
  let room = 0;
  for (const file of files) {
    if (file.size > room || parts.at(-1)?.length === FILES_PER_PART || !parts.length) {
      parts.push([]);
      room = mostBytes;
    }
    parts.at(-1).push(file);
    room -= file.size;
  }
  return parts;
}

async function sendInParts(form, files) {
  const progress = form.querySelector("progress");
  const parts = inParts(files, form.dataset.maxMb * MEGABYTE);
  for (const [done, part] of parts.entries()) {
    progress.value = done / parts.length;
    renewToken(form);
    const body = new FormData(form);
    body.delete("file");
    part.forEach((file) => body.append("file", file));
    const response = await fetch(form.action, { method: "POST", body, headers: { "HX-Request": "true" } });
    if (response.status === 401) return offerSignIn(showError(await response.text()));
    if (!response.ok) {
      const answer = new DOMParser().parseFromString(await response.text(), "text/html");
      const cause = answer.querySelector(".callout")?.textContent ?? `The site answered with error ${response.status}.`;
      return showError(done ? `${cause} The files before ${part[0].name} were stored.` : cause);
    }
  }
  location.reload();
}

const imagesForm = document.getElementById("add-images");
const imagesInput = imagesForm.querySelector("input[type=file]");

acceptDrops(imagesForm.querySelector(".dropzone"));
imagesInput.addEventListener("change", () => {
  imagesForm.querySelector(".chosen").textContent = `Files chosen: ${imagesInput.files.length.toLocaleString("en")}`;
});
imagesForm.addEventListener("submit", async (event) => {
  event.preventDefault();
  const files = [...imagesInput.files];
  const tooLarge = files.find((file) => file.size > imagesForm.dataset.maxMb * MEGABYTE);
  if (tooLarge) return showError(`${tooLarge.name} is over ${imagesForm.dataset.maxMb} MB. If it is an archive, unpack it and choose its images.`);
  const button = imagesForm.querySelector("button");
  button.disabled = true;
  imagesForm.classList.add("htmx-request");
  await sendInParts(imagesForm, files).catch(() => showError("It couldn't be sent. Check your connection and try again. No image is stored twice."));
  imagesForm.classList.remove("htmx-request");
  button.disabled = false;
});
