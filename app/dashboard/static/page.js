// Live updates, keys and small helps for the forms. Every page and form works without it.
"use strict";

const EVERY_MS = 4000;
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const live = document.getElementById("live");
const lastSeen = new Map(all("[data-live]").map((region) => [region.id, region.outerHTML]));
let pulse = document.body.dataset.pulse;

async function fetched(address) {
  const reply = await fetch(address);
  if (!reply.ok) throw new Error(`${reply.status}`);
  return reply.text();
}

const parsed = (html) => new DOMParser().parseFromString(html, "text/html");

// Returns false if the region has to wait: nothing is changed under a reader's selection or typing.
function renew(region, page) {
  const fresh = page.getElementById(region.id);
  if (!fresh || fresh.outerHTML === lastSeen.get(region.id)) return true;
  const selection = getSelection(), focused = region.contains(document.activeElement) ? document.activeElement : null;
  if ("touched" in region.dataset || (!selection.isCollapsed && selection.containsNode(region, true))) return false;
  const same = (other) => other.tagName === focused.tagName && other.id === focused.id &&
    other.getAttribute("href") === focused.getAttribute("href");
  const successor = focused && all("a, li, summary", fresh).find(same);
  if (focused && !successor) return false;
  lastSeen.set(region.id, fresh.outerHTML);
  for (const details of all("details[id]", fresh)) details.open = document.getElementById(details.id)?.open ?? details.open;
  region.replaceWith(fresh);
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
  const borrowed = all("[data-from]"), source = borrowed[0] && parsed(await fetched(borrowed[0].dataset.from));
  for (const region of borrowed) renew(region, source);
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
  // A slow server is asked less often.
  setTimeout(keepFresh, Math.max(EVERY_MS, 10 * (performance.now() - started)));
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

document.addEventListener("input", (event) => event.target.closest("[data-live]")?.setAttribute("data-touched", ""));

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.draft) return;
  const { rule } = target.form.elements;
  rule.value ||= target.dataset.draft;
  rule.focus();
});

// Adding and refining can read much history, and a second press would do it twice.
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.target.ariaBusy) event.preventDefault();
  event.target.ariaBusy = "true";
});
addEventListener("pageshow", () => all("form").forEach((form) => (form.ariaBusy = null)));

const kind = document.querySelector("select[name=kind]");
const showKind = () => all("[data-kind]").forEach((fields) => (fields.hidden = fields.dataset.kind !== kind.value));
kind?.addEventListener("change", showKind);
addEventListener("pageshow", showKind);
showKind();

const tab = document.querySelector(".top [aria-current]");
if (tab) tab.parentElement.scrollLeft = tab.offsetLeft - tab.parentElement.clientWidth / 2;
