// Marking an output with the keyboard or a pointer. The form's `marks` has a digit for each unit.
// "Nothing is hallucinated" blanks that field, but the marks stay in `made`, so they can come back.

export function setUpMarking(form, say) {
  const text = form.querySelector(".markable");
  const pieces = [...text.querySelectorAll("[data-units]")];
  const pens = [...form.querySelectorAll("[name=pen]")];
  const { marks: field, made, clean } = form.elements;
  text.classList.toggle("numbered", pens.some((pen) => pen.dataset.key === "1"));
  const all = pieces.map((_, index) => index);

  const words = [];
  for (const index of all) {
    const word = pieces[index].dataset.word;
    if (word === undefined) continue;
    if (word === pieces[index - 1]?.dataset.word) words.at(-1).push(index);
    else words.push([index]);
  }
  let offset = 0;
  const marks = pieces.map((piece) => {
    const mark = Number(made.value[offset] ?? 0);
    offset += Number(piece.dataset.units);
    return mark;
  });

  // The selection runs from one step to another. A step is a word, or else a single piece.
  let steps = words;
  let anchor = 0;
  let focus = 0;
  const between = (first, last) => all.slice(first, last + 1);
  const selected = () =>
    steps.length ? between(steps[Math.min(anchor, focus)][0], steps[Math.max(anchor, focus)].at(-1)) : [];
  const stepOf = (index) => Math.max(steps.findLastIndex((step) => step[0] <= index), 0);

  function show() {
    const current = new Set(selected());
    for (const index of all) {
      pieces[index].className = `mark-${clean.checked ? 0 : marks[index]}${current.has(index) ? " cursor" : ""}`;
      const starts = !clean.checked && marks[index] && marks[index] !== marks[index - 1];
      if (starts) pieces[index].dataset.starts = marks[index];
      else delete pieces[index].dataset.starts;
    }
    made.value = all.map((index) => String(marks[index]).repeat(pieces[index].dataset.units)).join("");
    field.value = clean.checked ? "0".repeat(made.value.length) : made.value;
    form.querySelector("#aside").hidden = !(clean.checked && marks.some(Boolean));
    const isAnswered = marks.some(Boolean) || clean.checked;
    clean.setCustomValidity(isAnswered ? "" : "Mark what is hallucinated, or say that nothing is.");
  }

  function announce(indices) {
    const names = pens.filter((pen) => indices.some((index) => marks[index] === Number(pen.value)));
    const said = indices.map((index) => pieces[index].textContent + (pieces[index].nextSibling?.dataset.units ? "" : " "));
    say(`${said.join("")}: ${names.map((pen) => pen.dataset.name).join(" and ") || "not marked"}`);
  }

  function toggle(indices, pen) {
    const isMarked = !clean.checked && indices.every((index) => marks[index] === Number(pen));
    const mark = isMarked ? 0 : Number(pen);
    for (const index of indices) marks[index] = mark;
    clean.checked = false;
    show();
    announce(indices);
    field.dispatchEvent(new Event("change", { bubbles: true }));
  }

  function moveTo(step, extending) {
    focus = Math.min(Math.max(step, 0), Math.max(steps.length - 1, 0));
    if (!extending) anchor = focus;
    show();
    announce(selected());
    pieces[steps[focus]?.[0]]?.scrollIntoView({ block: "nearest" });
  }

  function switchSteps() {
    const [index] = selected();
    steps = steps === words ? all.map((each) => [each]) : words;
    moveTo(stepOf(index), false);
  }

  // A click marks its word. A drag marks just the pieces that it covers.
  function markPointed(target) {
    const selection = getSelection();
    const range = selection.rangeCount && !selection.isCollapsed ? selection.getRangeAt(0) : null;
    const isCovered = (piece) =>
      range.comparePoint(piece.firstChild, piece.firstChild.length) >= 0 &&
      range.comparePoint(piece.firstChild, 0) <= 0 &&
      !(range.startContainer === piece.firstChild && range.startOffset === piece.firstChild.length) &&
      !(range.endContainer === piece.firstChild && range.endOffset === 0);
    const indices = range
      ? all.filter((index) => isCovered(pieces[index]))
      : words.find((word) => word.includes(pieces.indexOf(target)));
    if (!indices?.length) return;
    selection.removeAllRanges();
    anchor = stepOf(indices[0]);
    focus = stepOf(indices.at(-1));
    toggle(indices, pens.find((pen) => pen.checked).value);
    text.closest("#work").focus({ preventScroll: true }); // the cursor would hide the new mark
  }

  text.addEventListener("mousedown", (down) => {
    if (down.button !== 0) return;
    if (down.detail > 1) return down.preventDefault(); // a double click would unmark it again
    document.addEventListener("mouseup", (up) => markPointed(up.target), { once: true });
  });
  clean.addEventListener("change", show);
  show();

  return {
    start: text,
    press(key, event) {
      const forward = getComputedStyle(text).direction === "rtl" ? "arrowleft" : "arrowright";
      const pen = pens.find((each) => each.dataset.key === key);
      const isOnPen = event.target.name === "pen";
      if (key === "n") clean.click();
      else if (pen) toggle(selected(), pen.value);
      else if (key === "c") switchSteps();
      else if (isOnPen) return false;
      else if (key === "arrowleft" || key === "arrowright") moveTo(focus + (key === forward ? 1 : -1), event.shiftKey);
      else if (key === "home" || key === "end") moveTo(key === "home" ? 0 : steps.length, event.shiftKey);
      else return false;
      text.focus({ preventScroll: true });
      return true;
    },
  };
}
