// Keeps what is typed into a form that posts and has an id, in this tab, until the server has taken it.
//
// Only edited fields are kept, so a draft never undoes someone else's change to the others. A redirect in reply
// means that the form was taken, unless its button has `data-keeps-draft`. A field with `data-sent-with` is
// taken only along with one of the actions that it lists.
"use strict";

(() => {
  const SENT = "sent form";
  const read = (key) => {
    try { return JSON.parse(sessionStorage.getItem(key)); } catch { return null; }
  };
  const write = (key, value) => {
    try {
      if (value) sessionStorage.setItem(key, JSON.stringify(value));
      else sessionStorage.removeItem(key);
    } catch { /* Storage is off or full. The form still works. */ }
  };
  const store = (key, draft) => write(key, draft && Object.keys(draft.fields).length ? draft : null);

  // A field named `action` or `id` hides the form's property of that name.
  const pathOf = (form) => new URL(form.getAttribute("action") ?? "", location.href).pathname;
  const keyOf = (form) => form?.matches("form[method=post][id]") && `draft ${pathOf(form)}#${form.getAttribute("id")}`;
  const fieldsOf = (form) => [...form.querySelectorAll("input[name], textarea[name], select[name]")].filter(
    (field) => !["password", "hidden", "file"].includes(field.type) && field.name !== "token");
  const versionOf = (form) => form.querySelector("[type=hidden][name=version]")?.value ?? null;

  const valueOf = (field) => (field.type === "checkbox" ? field.checked : field.value);
  function defaultOf(field) {
    if (field.type === "checkbox") return field.defaultChecked;
    if (field.type === "radio") return null;
    if (field.options) return ([...field.options].find((each) => each.defaultSelected) ?? field.options[0]).value;
    return field.defaultValue;
  }

  document.addEventListener("input", ({ target: field }) => {
    const key = keyOf(field.form);
    if (!key || !fieldsOf(field.form).includes(field)) return;
    const draft = read(key) ?? { version: versionOf(field.form), fields: {} };
    const was = draft.fields[field.name]?.was ?? defaultOf(field), now = valueOf(field);
    if (now === was && now === defaultOf(field)) delete draft.fields[field.name];
    else draft.fields[field.name] = { was, now };
    store(key, draft);
  });

  // Returns whether that changed the field.
  function fill(field, value) {
    const ticked = field.type === "radio" ? field.value === value : value;
    if (field.disabled || (field.type === "radio" && !ticked)) return false;
    if (field.options && ![...field.options].some((each) => each.value === value)) return false;
    const [property, wanted] = ["radio", "checkbox"].includes(field.type) ? ["checked", ticked] : ["value", value];
    if (field[property] === wanted) return false;
    field[property] = wanted;
    for (let above = field.closest("details"); above; above = above.parentElement.closest("details")) above.open = true;
    return true;
  }

  function restore(form) {
    const key = keyOf(form), draft = read(key);
    if (!draft) return;
    const filled = fieldsOf(form).filter((field) => field.name in draft.fields && fill(field, draft.fields[field.name].now));
    if (!filled.length) return store(key, { ...draft, version: versionOf(form) });
    form.querySelector(".restored")?.remove();
    const note = Object.assign(document.createElement("p"), { className: "notice restored", role: "status" });
    const discard = Object.assign(document.createElement("button"), { type: "button", className: "link", textContent: "Discard it" });
    const overtaken = [null, versionOf(form)].includes(draft.version) ? "" : "It has been reviewed since, so look again before you send. ";
    note.append(`What you typed is back, and has not been saved. ${overtaken}`, discard);
    discard.addEventListener("click", () => {
      write(key, null);
      HTMLFormElement.prototype.reset.call(form);
      note.remove();
      form.dispatchEvent(new Event("change", { bubbles: true }));
    });
    const header = form.querySelector(":scope > header");
    if (header) header.after(note);
    else form.prepend(note);
    form.dispatchEvent(new Event("change", { bubbles: true }));
  }
  const restoreAll = () => document.querySelectorAll("form[method=post][id]").forEach(restore);

  document.addEventListener("submit", ({ target: form, submitter }) => {
    if (!form.matches("[method=post]")) return write(SENT, null);
    const action = new FormData(form, submitter).get("action");
    const left = fieldsOf(form).filter((field) => field.dataset.sentWith?.split(" ").includes(action) === false);
    write(SENT, {
      key: !submitter?.hasAttribute("data-keeps-draft") && keyOf(form),
      left: left.map((field) => field.name), from: location.pathname + location.search, to: pathOf(form),
    });
  });

  function settle({ key, left, from, to }) {
    const [arrival] = performance.getEntriesByType("navigation");
    if (arrival.type === "back_forward") return;
    // The reply to a post cannot be fetched again, so Back and Reload get the form's own page in its place.
    if (!arrival.redirectCount) return location.pathname === to && history.replaceState(null, "", from);
    const draft = key && read(key);
    if (draft) store(key, { version: null, fields: Object.fromEntries(Object.entries(draft.fields).filter(([name]) => left.includes(name))) });
  }

  const sent = read(SENT);
  write(SENT, null);
  if (sent) settle(sent);
  restoreAll();
  addEventListener("pageshow", ({ persisted }) => persisted && (write(SENT, null), restoreAll()));
  document.addEventListener("renewed", restoreAll);
})();
