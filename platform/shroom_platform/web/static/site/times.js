// Beside a time in the organizers' zone: the viewer's own, and how long is left.
"use strict";

const LOCAL = new Intl.DateTimeFormat("en-GB", {
  day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
});
// The server's clock decides, and the viewer's may be wrong.
const CLOCK_ERROR = Date.now() - Date.parse(document.documentElement.dataset.now);

function remaining(seconds) {
  const [days, hours, minutes] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  if (days) return `${days} d ${hours} h`;
  return hours ? `${hours} h ${minutes} min` : `${minutes} min ${seconds % 60} s`;
}

function showTimes() {
  for (const note of document.querySelectorAll("[data-instant]")) {
    const seconds = Math.floor((Date.parse(note.dataset.instant) - Date.now() + CLOCK_ERROR) / 1000);
    const local = `${LOCAL.format(new Date(note.previousElementSibling.dateTime))} for you`;
    const text = seconds >= 0 ? `${local} · ${`in ${remaining(seconds)}`.replaceAll(" ", "\u00a0")}` : local;
    if (note.textContent !== text) note.textContent = text;
  }
}

showTimes();
setInterval(showTimes, 1000);
document.addEventListener("htmx:afterSettle", showTimes);
