// The mapping grid: selection, its menu, and updates. The form holds all state. Needs console.js.
"use strict";

const TYPING_DELAY_MS = 350;
const MENU_MARGIN_PX = 8;
const ERROR_ROW_MARGIN_PX = 200;
const MAX_PARTIAL_SCROLL_PX = 40;
const SELECTABLE_CELLS = "#source-sheet :is(th, tr[data-row] td)";

const mapping = findElement("#mapping");
const menu = findElement("#mapping-menu");
const sampleInput = findElement("[name=sample]");

// The values that the next update adds to the form. They are sent again if typing aborts it.
let pendingValues = {};
let typingTimer;
// Whether the next update reads only the first rows. An update of the whole file then follows.
let isPartial = false;
// A button that sends the form, and was clicked before the fields had the pending edit.
let deferredButton = null;
// The selected cell's row number and index. Row 0 has the column titles, and index 0 the row titles.
let selection = null;
let isMenuRequested = false;
let shownErrorRow;
let restoreView = () => {};

function requestUpdate(values = {}, delayMs = 0) {
  Object.assign(pendingValues, values);
  // A partial result has no rows from the end of the file, so it would lose the scroll position.
  isPartial = Boolean(values.edit && findElement("#mapping-view[data-large]") && findElement("#source-sheet").scrollTop < MAX_PARTIAL_SCROLL_PX);
  clearTimeout(typingTimer);
  htmx.trigger(mapping, "htmx:abort");
  // Until the reply, the buttons in the view describe edits of outdated values.
  mapping.dataset.stale = "";
  typingTimer = setTimeout(() => htmx.trigger(mapping, "update"), delayMs);
}

function chooseSample(values) {
  pendingValues = {};
  selection = null;
  requestUpdate(values);
  mapping.scrollIntoView({ block: "start" });
}

addListener("DOMContentLoaded", () => findElement("[data-loads]") && requestUpdate());
// Deferred, because requestUpdate would abort the reply that htmx is still handling.
addListener("sampleEvicted", () => setTimeout(requestUpdate, 0, { sendsFile: 1, is_resent: 1 }));
addListener("change", ({ target }) => target === sampleInput && target.files.length && chooseSample({ sendsFile: 1 }));

for (const eventName of ["input", "removed"]) {
  addListener(eventName, ({ target }) => {
    if (!target.closest("[data-maps]")) return;
    requestUpdate({}, target.matches("select, [type=checkbox], div") ? 0 : TYPING_DELAY_MS);
  });
}

addListener("htmx:configRequest", ({ detail }) => {
  if (detail.elt === menu) detail.formData.set("selection", JSON.stringify(describeSelection()));
  if (detail.elt !== mapping) return;
  const { sendsFile, ...values } = pendingValues;
  if (isPartial) detail.formData.set("is_partial", 1);
  if (!sendsFile) detail.formData.delete("sample");
  for (const [name, value] of Object.entries(values)) detail.formData.set(name, value);
});

addListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.requestConfig.elt !== mapping || detail.xhr.status === 204) return;
  if (!isPartial) pendingValues = {};
  const offsets = findElements(".sheet").map(({ id, scrollLeft, scrollTop }) => [id, scrollLeft, scrollTop]);
  const hadFocus = document.activeElement.closest("#mapping-view, #mapping-menu");
  const focusedId = document.activeElement.id;
  const fields = findElements("[data-maps] :is(input, select, textarea)", mapping);
  const focusedField = fields.find((field) => field === document.activeElement);
  const fieldIndex = focusedField && findElements(`[name="${focusedField.name}"]`).indexOf(focusedField);
  restoreView = () => {
    for (const [id, left, top] of offsets) document.getElementById(id)?.scrollTo(left, top);
    const cell = markSelection();
    if (hadFocus && !focusedId) cell?.focus({ preventScroll: true });
    if (focusedField && !focusedField.isConnected) findElements(`[name="${focusedField.name}"]`)[fieldIndex]?.focus();
    if (isMenuRequested && cell && !isPartial) htmx.trigger(menu, "offer");
  };
  if (detail.isError) return;
  // htmx dispatches an event on each element that it replaces, which is slow for so many cells.
  for (const table of findElements(".sheet table")) table.remove();
  findElement("#mapping-problems").replaceChildren();
  for (const field of findElements("[aria-invalid]", mapping)) field.removeAttribute("aria-invalid");
});

addListener("htmx:afterRequest", ({ detail }) => {
  if (detail.requestConfig.elt !== mapping || !detail.xhr.status) return;
  if (isPartial) {
    if (detail.xhr.status === 200) restoreView();
    typingTimer = setTimeout(requestUpdate);
    return;
  }
  if (detail.xhr.status === 204) return;
  delete mapping.dataset.stale;
  const button = deferredButton;
  deferredButton = null;
  if (!detail.successful) return button && findElement("#mapping-problems").scrollIntoView({ block: "nearest" });
  restoreView();
  if (button) setTimeout(() => button.click());
  const errorRow = findElement("#source-sheet [data-error]");
  if (errorRow && errorRow.dataset.row !== shownErrorRow) errorRow.closest(".sheet").scrollTop = errorRow.offsetTop - ERROR_ROW_MARGIN_PX;
  shownErrorRow = errorRow?.dataset.row;
});

// In the capture phase, because htmx would otherwise send the form without the pending edit.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button:not([type=button]), button[hx-post]");
  if (!button?.form?.contains(mapping) || !Object.keys(pendingValues).length) return;
  event.preventDefault();
  event.stopPropagation();
  deferredButton = button;
  if (!mapping.matches(".htmx-request")) requestUpdate();
}, true);

addListener("htmx:sendError", () => (deferredButton = null));

function findSelectedCell() {
  const { rowNumber, cellIndex } = selection ?? { rowNumber: 0, cellIndex: 1 };
  const row = findElement(rowNumber ? `#source-sheet [data-row="${rowNumber}"]` : "#source-sheet thead tr");
  return row?.cells[cellIndex] ?? findElement(SELECTABLE_CELLS);
}

// Highlight the selection, and the result rows that come from its row. Return the selected cell.
function markSelection() {
  for (const element of findElements(".sheet .selected")) element.classList.remove("selected");
  findElement("#source-sheet [tabindex]")?.removeAttribute("tabindex");
  const cell = findSelectedCell();
  cell?.setAttribute("tabindex", "0");
  if (!cell || !selection) return cell;
  const { rowNumber, cellIndex } = selection;
  const resultRows = findElements(`#result-sheet [data-row="${rowNumber}"]`);
  const columnCells = rowNumber ? [] : findElements(`#source-sheet tr:not(.gap) > :nth-child(${cellIndex + 1})`);
  for (const element of [cellIndex ? cell : cell.parentElement, ...columnCells, ...resultRows]) element.classList.add("selected");
  return cell;
}

function selectCell(cell) {
  selection = { rowNumber: Number(cell.parentElement.dataset.row ?? 0), cellIndex: cell.cellIndex };
  markSelection().focus();
}

function describeSelection() {
  const { cells, dataset } = findSelectedCell().parentElement;
  return {
    row_number: selection.rowNumber || null,
    column_index: selection.cellIndex ? selection.cellIndex - 1 : null,
    role: dataset.role ?? "",
    cells: selection.rowNumber ? [...cells].slice(1).map((cell) => cell.textContent) : [],
  };
}

function openMenu() {
  menu.hidePopover();
  isMenuRequested = true;
  if (!("stale" in mapping.dataset)) htmx.trigger(menu, "offer");
  else if (!mapping.matches(".htmx-request")) requestUpdate(); // The last one may not have been answered.
}

addListener("htmx:afterSwap", ({ detail }) => {
  if (detail.target !== menu || !isMenuRequested) return;
  isMenuRequested = false;
  menu.showPopover();
  const { left, top, bottom } = findSelectedCell().getBoundingClientRect();
  const clamp = (offset, size, limit) => Math.max(MENU_MARGIN_PX, Math.min(offset, limit - size - MENU_MARGIN_PX));
  const fitsBelow = bottom + menu.offsetHeight + MENU_MARGIN_PX < innerHeight || top < menu.offsetHeight;
  menu.style.left = `${clamp(left, menu.offsetWidth, innerWidth)}px`;
  menu.style.top = `${clamp(fitsBelow ? bottom + 4 : top - menu.offsetHeight - 4, menu.offsetHeight, innerHeight)}px`;
  findElement("button", menu).focus({ preventScroll: true });
});

addListener("click", ({ target }) => {
  const cell = target.closest(SELECTABLE_CELLS);
  const { edit, picks } = target.closest("button")?.dataset ?? {};
  isMenuRequested = false;
  if (cell) {
    selectCell(cell);
    openMenu();
  } else if (picks) {
    sampleInput.value = "";
    chooseSample({ pick: picks });
  } else if (edit && !("stale" in mapping.dataset && target.closest("#mapping-view, #mapping-menu"))) {
    menu.hidePopover();
    htmx.trigger(mapping, "edited");
    requestUpdate({ edit });
  }
});

function findAdjacentCell(cell, key) {
  const rows = findElements("#source-sheet tr:not(.gap)");
  const row = cell.parentElement;
  const rowOffset = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10 }[key];
  if (rowOffset) return rows[Math.max(0, Math.min(rows.indexOf(row) + rowOffset, rows.length - 1))].cells[cell.cellIndex];
  return { ArrowLeft: cell.previousElementSibling, ArrowRight: cell.nextElementSibling, Home: row.cells[0], End: row.lastElementChild }[key];
}

addListener("keydown", (event) => {
  const { key, target } = event;
  if (target.closest("#mapping-menu")) {
    const items = findElements("button", menu);
    const offset = { ArrowUp: -1, ArrowDown: 1 }[key];
    if (offset) items.at((items.indexOf(target) + offset) % items.length).focus();
    if (key === "Tab") menu.hidePopover();
    if (offset || key === "Tab") event.preventDefault();
  } else if (target.matches(SELECTABLE_CELLS)) {
    const opensMenu = key === "Enter" || key === " ";
    const cell = opensMenu ? target : findAdjacentCell(target, key);
    if (!cell?.matches(SELECTABLE_CELLS)) return;
    event.preventDefault();
    isMenuRequested = false;
    selectCell(cell);
    if (opensMenu) openMenu();
  }
});
