"use strict";
// The page is whole without this script, which only hides what is not being looked for.
const form = document.getElementById("filter");
const facts = new Map();
const count = (number) => number.toLocaleString("en");
const plain = (text) => text.toLowerCase().split(/\s+/).filter(Boolean).join(" ");

// What the search looks at: the name, the file and the text of a failure, but no label or time.
function factsOf(item) {
  if (!facts.has(item)) {
    const source = (item.dataset.card && document.getElementById(item.dataset.card)) || item;
    const parts = [...source.querySelectorAll(".name, .place, em, .why, pre:not(.diff *), .diff pre > *")];
    const text = parts.map((part) => part.textContent).join(" ").toLowerCase();
    facts.set(item, { name: plain(source.querySelector(".name").textContent), text });
  }
  return facts.get(item);
}

// A long list shows a page of its matches, since layout is what makes a large report slow.
class List {
  constructor(element) {
    this.element = element;
    this.first = [];
    this.items = this.matches = [...element.children];
    this.section = element.closest("[data-filtered]");
    this.page = this.limit = Number(element.dataset.page);
    this.more = Object.assign(document.createElement("button"), { className: "more" });
    this.more.addEventListener("click", () => {
      const next = this.matches[this.limit];
      this.show(this.limit * 5);
      next.tabIndex = -1;
      next.focus({ preventScroll: true });
    });
    (element.closest("table") ?? element).after(this.more);
    this.show(this.page);
    element.removeAttribute("data-page");
  }

  show(limit) {
    this.limit = limit;
    const shown = new Set(this.matches.slice(0, limit));
    for (const item of this.items) item.toggleAttribute("hidden", !shown.has(item));
    const rest = this.matches.length - shown.size;
    this.more.hidden = !rest;
    this.more.textContent = `Show more (${count(rest)} left)`;
    if (this.section) this.section.hidden = !shown.size;
  }

  narrow(fits, isExact) {
    if (this.first.length) for (const item of this.items) this.element.append(item);
    const matches = this.items.filter(fits);
    this.first = matches.filter(isExact);
    for (const item of this.first.toReversed()) this.element.prepend(item);
    this.matches = [...new Set([...this.first, ...matches])];
    this.section.querySelector(".count").textContent = count(matches.length);
    this.show(this.page);
  }
}

const lists = [...document.querySelectorAll("[data-page]")].map((element) => new List(element));

const searched = lists.filter((list) => list.section);
const cases = searched.at(-1);
const afterCases = cases?.section.nextSibling;

function filter() {
  const status = form.elements.status.value;
  const query = plain(form.elements.text.value);
  const words = query.split(" ");
  const hasWords = (item) => !query || words.every((word) => factsOf(item).text.includes(word));
  const fits = (item) => (!status || item.dataset.status === status) && hasWords(item);
  const active = Boolean(status || query);
  document.body.classList.toggle("filtering", active);
  for (const list of searched) list.narrow(fits, (item) => query && factsOf(item).name === query);
  // The case that was named leads the page, also if failures hold the same words.
  const nothing = document.getElementById("nothing");
  if (cases.first.length && !searched[0].first.length) nothing.after(cases.section);
  else if (cases.section.nextSibling !== afterCases) afterCases.before(cases.section);
  const found = cases.items.filter(hasWords);
  for (const radio of form.elements.status) {
    const having = found.filter((item) => !radio.value || item.dataset.status === radio.value);
    radio.parentElement.querySelector("b").textContent = count(having.length);
  }
  nothing.hidden = cases.matches.length > 0;
  const share = `${count(cases.matches.length)} of ${count(cases.items.length)} cases`;
  form.elements.found.value = active ? share : "";
}

// A link leads to its target whatever the filter hides.
function reveal(id) {
  const target = document.getElementById(id);
  const section = target?.closest("section");
  if (!section) return;
  if (target === section && section.hidden) {
    form.reset();
    filter();
  }
  target.hidden = section.hidden = false;
  section.classList.add("revealed");
  target.open = true;
  target.scrollIntoView();
  if (target !== section) target.querySelector("summary").focus();
}

// A grid that is larger than its box starts at its first red cell.
for (const box of document.querySelectorAll(".grid .scroll")) {
  const cell = box.querySelector("td.failed, td.interrupted");
  if (!cell) continue;
  new ResizeObserver(() => {
    const [inner, outer] = [cell, box].map((element) => element.getBoundingClientRect());
    box.scrollBy(Math.max(0, inner.right + 2 - outer.right), Math.max(0, inner.bottom + 2 - outer.bottom));
  }).observe(box);
}

// Older browsers print only the details that are open.
addEventListener("beforeprint", () => {
  for (const card of document.querySelectorAll("#failures .card")) card.open = true;
});

if (form) {
  form.hidden = false;
  form.addEventListener("input", () => {
    for (const section of document.querySelectorAll(".revealed")) section.classList.remove("revealed");
    filter();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== form.elements.text) {
      event.preventDefault();
      form.elements.text.select();
    } else if (event.key === "Escape") {
      form.reset();
      filter();
    }
  });
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link) return;
    // Left to itself, the browser would take the focus away again.
    event.preventDefault();
    location.hash = link.hash;
    reveal(link.hash.slice(1));
  });
  addEventListener("hashchange", () => reveal(location.hash.slice(1)));
  // A browser may bring back what the form held before a reload.
  addEventListener("pageshow", () => {
    filter();
    reveal(location.hash.slice(1));
  });
}
