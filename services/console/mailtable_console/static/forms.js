// Forms: conditional fields, repeated rows, steps, and keeping what was entered. Needs console.js.
"use strict";

// data-when="mode=upsert,replace" shows a field, and sends it, only for those values.
// Conditions that are separated by "|" are alternatives.
function showRelevantFields() {
  for (const section of findElements("fieldset[data-when]")) {
    section.hidden = section.disabled = !section.dataset.when.split("|").some((condition) => {
      const [name, values] = condition.split("=");
      return values.split(",").includes(section.form.elements[name].value);
    });
  }
}

// A picker offers the form's columns. A checked name stays even without its column, so that saving refuses it.
function updateColumnPickers() {
  const inputs = findElements(".column-row:has([name='columns.selected']:checked) [name='columns.name'], [name='metadata.name']");
  const renames = new Map(inputs.map((input) => [input.dataset.pickedAs ?? input.defaultValue, input.value.trim()]));
  const names = inputs.map((input) => (input.dataset.pickedAs = input.value.trim())).filter(Boolean);
  for (const picker of findElements("[data-picker]")) {
    const checkedNames = findElements(":checked", picker).map(({ value }) => renames.get(value) || value);
    const shownNames = [...new Set([...checkedNames, ...names])];
    const presentNames = findElements("input", picker).map(({ value }) => value);
    if (String(presentNames.sort()) === String([...shownNames].sort())) continue;
    picker.replaceChildren(...shownNames.map((value) => {
      const label = document.createElement("label");
      const attributes = { type: "checkbox", name: picker.dataset.picker, value, checked: checkedNames.includes(value) };
      label.append(Object.assign(document.createElement("input"), attributes), value);
      return label;
    }));
  }
}

for (const eventName of ["DOMContentLoaded", "htmx:afterSettle", "change", "removed"]) {
  addListener(eventName, () => {
    showRelevantFields();
    updateColumnPickers();
  });
}

addListener("DOMContentLoaded", () => {
  const zone = findElement("fieldset[disabled] [name='schedule.timezone']:placeholder-shown");
  if (zone) zone.value = localTime.resolvedOptions().timeZone;
  const linkedField = location.hash.startsWith("#field-") && document.getElementById(location.hash.slice(1));
  if (!linkedField) return;
  linkedField.closest("details")?.setAttribute("open", "");
  linkedField.scrollIntoView({ block: "center" });
  (linkedField.form ? linkedField : findElement("input:not([type=hidden])", linkedField.parentElement))?.focus();
});

addListener("click", ({ target }) => {
  const button = target.closest("button");
  const { adds, removes, back } = button?.dataset ?? {};
  if (back) history.back();
  if (removes) {
    const group = button.closest(removes).parentElement;
    button.closest(removes).remove();
    htmx.trigger(group, "removed");
  }
  if (adds) {
    const template = findElement(adds);
    template.before(template.content.cloneNode(true));
    findElement("input:not([type=hidden], [type=checkbox]), select, textarea", template.previousElementSibling).focus();
  }
});

// Each step is a history entry, so that the browser's Back button stays in the form.
function showStep(step) {
  for (const section of findElements("[data-step]")) section.hidden = section.dataset.step !== String(step);
  findElement("[data-step]:not([hidden])").focus();
  scrollTo(0, 0);
}

addListener("showStep", ({ detail }) => {
  history.pushState({ step: detail.value }, "");
  showStep(detail.value);
});

addEventListener("popstate", ({ state }) => findElement("[data-step][hidden]") && showStep(state?.step ?? 1));

addListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("input:not([type=file]), select")) return;
  // Enter in a mapping field only updates the grid. Elsewhere in the first step it continues instead of saving.
  const isMappingField = event.target.closest("[data-maps]");
  const next = event.target.closest("[data-step]")?.querySelector("[data-default]");
  if (isMappingField || next) event.preventDefault();
  if (!isMappingField) next?.click();
});

// Mark each field that a problem names, and call it by its label.
addListener("htmx:afterSwap", ({ detail }) => {
  if (!detail.target.matches(".problems")) return;
  for (const problem of findElements("[data-field]", detail.target)) {
    const name = CSS.escape(problem.dataset.field);
    for (const field of findElements(`[name="${name}"]:not([name^=columns]), [name="${name}.text"]`)) {
      field.setAttribute("aria-invalid", "true");
      field.closest("details")?.setAttribute("open", "");
    }
    const label = findElement(`label[for="field-${name}"], span[id="field-${name}"]`);
    if (label) findElement("strong", problem)?.replaceChildren(`${label.textContent}: `);
  }
});

// The browser asks before it leaves a form with unsaved changes.
let hasUnsavedChanges = false;

for (const eventName of ["input", "removed", "edited"]) {
  addListener(eventName, ({ target }) => (hasUnsavedChanges ||= Boolean(target.closest("[data-guarded]"))));
}

addEventListener("beforeunload", (event) => hasUnsavedChanges && event.preventDefault());

// A sign-in in another tab replaces the session, and with it the CSRF token of this page.
let mayHaveNewSession = false;

addListener("visibilitychange", () => (mayHaveNewSession ||= Boolean(findElement("[data-guarded]"))));

addListener("htmx:beforeOnLoad", (event) => {
  const { xhr, requestConfig } = event.detail;
  const redirect = xhr.getResponseHeader("HX-Redirect");
  const isFromForm = requestConfig.verb !== "get" && (findElement("[data-guarded]") || requestConfig.elt.closest("dialog"));
  const isSignOut = requestConfig.path === "/sign-out";
  mayHaveNewSession ||= xhr.status === 403;
  if (redirect?.startsWith("/sign-in") && isFromForm && !isSignOut) {
    event.preventDefault();
    mayHaveNewSession = true;
    const slot = findElement("dialog[open] .problems") ?? findElement("#toasts");
    slot.replaceChildren(findElement("#signed-out").content.cloneNode(true));
  } else if (redirect || xhr.getResponseHeader("HX-Refresh")) {
    hasUnsavedChanges = false;
  }
});

addListener("htmx:confirm", async (event) => {
  if (!mayHaveNewSession || event.detail.verb === "get" || event.detail.question) return;
  event.preventDefault();
  try {
    const page = new DOMParser().parseFromString(await (await fetch("/account")).text(), "text/html");
    const headers = page.body.getAttribute("hx-headers");
    if (headers) document.body.setAttribute("hx-headers", headers);
    mayHaveNewSession = !headers;
  } catch {
    // The request below fails too, and reports it.
  }
  event.detail.issueRequest(true);
});
