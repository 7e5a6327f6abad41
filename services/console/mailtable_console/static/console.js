// Dialogs, menus and errors, which htmx does not provide. The content security policy allows no inline script.
"use strict";

const findElement = (selector, root = document) => root.querySelector(selector);
const findElements = (selector, root = document) => [...root.querySelectorAll(selector)];
const addListener = (name, handler) => document.addEventListener(name, handler);

const localTime = new Intl.DateTimeFormat(undefined, {
  year: "numeric", month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short",
});

addListener("htmx:load", ({ target }) => {
  for (const time of findElements("time", target)) {
    time.title = localTime.format(new Date(time.dateTime));
    if ("local" in time.dataset) time.textContent = time.title;
  }
});

addListener("DOMContentLoaded", () => {
  setTimeout(() => findElement("#toasts .notice:not(.bad)")?.remove(), 6000);
  findElement("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
});

addListener("click", ({ target }) => {
  for (const menu of findElements(".menu[open]")) {
    if (!findElement("summary", menu).contains(target)) menu.open = false;
  }
  target.closest("#toasts .notice")?.remove();
  const button = target.closest("button");
  if (!button) return;
  const { opens, closes, copies } = button.dataset;
  if (opens) findElement(opens).showModal();
  if (closes !== undefined) button.closest("dialog").close();
  if (copies !== undefined) {
    getSelection().selectAllChildren(button.previousElementSibling);
    navigator.clipboard?.writeText(button.previousElementSibling.textContent);
  }
});

addListener("keydown", (event) => {
  if (event.key === "Escape") for (const menu of findElements(".menu[open]")) menu.open = false;
});

addListener("htmx:confirm", (event) => {
  if (!event.detail.question) return;
  event.preventDefault();
  const dialog = findElement("#confirm");
  findElement("p", dialog).textContent = event.detail.question;
  findElement("h2", dialog).textContent = findElement("[value=yes]", dialog).textContent = event.target.textContent.trim();
  dialog.returnValue = "";
  dialog.onclose = () => dialog.returnValue === "yes" && event.detail.issueRequest(true);
  dialog.showModal();
});

addListener("htmx:beforeRequest", (event) => {
  if (event.detail.elt.id !== "live") {
    if ("quiet" in event.detail.elt.dataset) return;
    for (const container of findElements(".problems, #toasts")) container.replaceChildren();
    for (const field of findElements("[aria-invalid]")) field.removeAttribute("aria-invalid");
  } else if (document.hidden || isInUse(event.detail.elt)) {
    event.preventDefault();
  }
});

// A refresh must not replace focused, expanded, selected or loading content.
function isInUse(live) {
  const activeElement = findElement(":focus-visible, details[open], .htmx-request", live) || findElement("dialog[open]");
  return activeElement || !getSelection().isCollapsed;
}

// An error is rendered in its form, which keeps its values, or else as a toast.
addListener("htmx:beforeSwap", ({ detail }) => {
  if (!detail.isError) return;
  // A response from the body size limit or from a proxy contains no notice element.
  if (detail.xhr.status === 413) return showToast("#too-large");
  if (!detail.serverResponse.includes('class="notice')) return showToast("#offline");
  const source = detail.requestConfig.elt;
  const explicitSlot = source.dataset.problems ? findElement(source.dataset.problems) : null;
  const form = source.form ?? source.closest("form");
  const formSlot = form && findElements(".problems", form).findLast((slot) => !slot.closest("[hidden]"));
  detail.target = explicitSlot ?? formSlot ?? findElement("#toasts");
  Object.assign(detail, { shouldSwap: true, swapOverride: "innerHTML", selectOverride: ".notice" });
});

addListener("htmx:afterSwap", ({ detail }) => {
  if (detail.target.id === "result") {
    for (const dialog of findElements("dialog[open]")) dialog.close();
    detail.target.parentElement.showModal();
    detail.target.focus(); // Not its first button, which may change something.
  }
  // A quiet request is sent while the user types, so its error must not move the page.
  const isQuiet = "quiet" in detail.requestConfig.elt.dataset;
  if (detail.target.matches(".problems, .warning") && !isQuiet) detail.target.scrollIntoView({ block: "nearest" });
});

// The toast of a failed refresh stays until a refresh succeeds.
let refreshFailed = false;

addListener("htmx:afterRequest", ({ detail }) => {
  if (detail.requestConfig.verb !== "get") return;
  if (refreshFailed && detail.successful) findElement("#toasts").replaceChildren();
  refreshFailed = !detail.successful;
});

const showToast = (template) => findElement("#toasts").replaceChildren(findElement(template).content.cloneNode(true));

addListener("htmx:sendError", () => showToast("#offline"));
