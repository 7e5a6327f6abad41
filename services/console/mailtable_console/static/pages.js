// Labels table cells for narrow screens, and reports a paused refresh. Load it after console.js.
"use strict";

// On a phone, each row is a block without the table's header, so each cell shows its own label.
document.addEventListener("htmx:load", ({ target }) => {
  for (const table of target.querySelectorAll("table.list")) {
    const labels = [...table.tHead.rows[0].cells].map((cell) => cell.textContent.trim());
    for (const cell of table.querySelectorAll("td")) cell.dataset.label = labels[cell.cellIndex];
  }
});

// console.js cancels the refresh of a region that is in use.
document.addEventListener("htmx:beforeRequest", (event) => {
  if (event.detail.elt.id !== "live") return;
  document.querySelector("#refresh-paused").hidden = !event.defaultPrevented || document.hidden;
});
