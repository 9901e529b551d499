// Live updates, keys and small helps for the forms. Every page and form works without it.
"use strict";

const EVERY_MS = 4000, WHILE_PENDING_MS = 1000, PATIENCE_MS = 20000;
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const live = document.getElementById("live");
const lastSeen = new Map(all("[data-live]").map((region) => [region.id, region.outerHTML]));
let pulse = document.body.dataset.pulse;

async function fetched(address) {
  const reply = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!reply.ok) throw new Error(`${reply.status}`);
  return reply.text();
}

const parsed = (html) => new DOMParser().parseFromString(html, "text/html");

function isEdited(field) {
  if (field.options) return field.selectedIndex !== Math.max(0, [...field.options].findIndex((each) => each.defaultSelected));
  return field.checked !== field.defaultChecked || (!["radio", "checkbox"].includes(field.type) && field.value !== field.defaultValue);
}
const holdsEdits = (form) => all("input, textarea, select", form).some(isEdited);

// Returns false if the region has to wait: nothing is changed under a reader's selection or typing.
function renew(region, page) {
  const fresh = page.getElementById(region.id);
  if (!fresh || fresh.outerHTML === lastSeen.get(region.id)) return true;
  const selection = getSelection(), focused = region.contains(document.activeElement) ? document.activeElement : null;
  if (!selection.isCollapsed && selection.containsNode(region, true)) return false;
  // An edited form stays as it is, with the version that its writer saw, while the region around it is renewed.
  const edited = all("form").filter((form) => region.contains(form) && holdsEdits(form));
  const twins = edited.map((form) => all("form[id]", fresh).find((other) => other.getAttribute("id") === form.getAttribute("id")));
  if (!twins.every(Boolean) || edited.some((form) => form.contains(focused))) return false;
  const same = (other) => other.tagName === focused.tagName && other.id === focused.id &&
    other.getAttribute("href") === focused.getAttribute("href");
  const successor = focused && all("a, li, summary", fresh).find(same);
  if (focused && !successor) return false;
  lastSeen.set(region.id, fresh.outerHTML);
  for (const details of all("details[id]", fresh)) details.open = document.getElementById(details.id)?.open ?? details.open;
  edited.forEach((form, index) => twins[index].replaceWith(form));
  region.replaceWith(fresh);
  document.dispatchEvent(new Event("renewed"));
  successor?.focus({ preventScroll: true });
  return true;
}

async function refresh() {
  if (pulse && (await fetched("/pulse")) !== pulse) {
    const page = parsed(await fetched(location.href));
    const renewed = all("[data-live]").map((region) => renew(region, page));
    if (renewed.every(Boolean)) pulse = page.body.dataset.pulse;
    drawCharts();
  }
  const addresses = new Set(all("[data-from]").map((region) => region.dataset.from));
  await Promise.all([...addresses].map(async (address) => {
    const source = parsed(await fetched(address));
    for (const region of all("[data-from]")) if (region.dataset.from === address) renew(region, source);
  }));
}

function showState(state) {
  if (!live) return;
  live.hidden = false;
  live.dataset.state = state;
  live.textContent = state;
}

async function keepFresh() {
  const started = performance.now(), paused = () => live?.dataset.state === "Paused";
  if (!document.hidden && !paused()) {
    const state = await refresh().then(() => "Live", () => "Offline");
    if (!paused()) showState(state);
  }
  // A slow server is asked less often, unless a part of the page is still awaited.
  const usual = Math.max(EVERY_MS, 10 * (performance.now() - started));
  setTimeout(keepFresh, document.querySelector("[data-pending]") ? WHILE_PENDING_MS : usual);
}

live?.addEventListener("click", () => showState(live.dataset.state === "Paused" ? "Live" : "Paused"));
showState("Live");
keepFresh();

const keys = document.getElementById("keys");
if (keys) {
  keys.checked = localStorage.getItem("keys") !== "off";
  keys.addEventListener("change", () => localStorage.setItem("keys", keys.checked ? "on" : "off"));
}

document.addEventListener("keydown", (event) => {
  if (!keys?.checked || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, textarea, select")) return;
  const rows = all("[data-row]"), at = rows.indexOf(event.target.closest("[data-row]"));
  const targets = {
    j: () => rows[at + 1]?.querySelector("a"),
    k: () => rows[Math.max(0, at - 1)]?.querySelector("a"),
    "/": () => document.querySelector(".filter [type=search]"),
  };
  const target = targets[event.key]?.();
  if (target) {
    event.preventDefault();
    target.focus();
  }
});

const markStalePreviews = () => all("form[method=post]").forEach((form) => form.classList.toggle("edited", holdsEdits(form)));
for (const type of ["input", "change"]) document.addEventListener(type, markStalePreviews);
markStalePreviews();

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.draft) return;
  const { rule } = target.form.elements;
  rule.value ||= target.dataset.draft;
  rule.dispatchEvent(new Event("input", { bubbles: true }));
  rule.focus();
});

// Adding and refining can read much history, and a second press would do it twice.
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.target.ariaBusy) event.preventDefault();
  event.target.ariaBusy = "true";
});
addEventListener("pageshow", () => all("form").forEach((form) => (form.ariaBusy = null)));

// A browser leaves `autofocus` alone where the address has an anchor, and an error has to be in view.
addEventListener("load", () => document.querySelector("[role=alert][autofocus]")?.scrollIntoView({ block: "nearest" }));

const tab = document.querySelector(".top [aria-current]");
if (tab) tab.parentElement.scrollLeft = tab.offsetLeft - tab.parentElement.clientWidth / 2;
