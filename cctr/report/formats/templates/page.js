"use strict";
// The page is whole without this script, which only hides what is not being looked for.
const form = document.getElementById("filter");
const facts = new Map();
const count = (number) => number.toLocaleString("en");
const plain = (text) => text.toLowerCase().split(/\s+/).filter(Boolean).join(" ");

const links = [...document.links];
const textsOf = (source, selector) => [...source.querySelectorAll(selector)].map((part) => part.textContent.toLowerCase());

// What the search looks at: the name, the file and the text of a failure, but no label, time or line number.
function factsOf(item) {
  if (!facts.has(item)) {
    const source = (item.dataset.card && document.getElementById(item.dataset.card)) || item;
    const places = textsOf(source, ".place, .places").flatMap((text) => text.trim().split("\n"));
    const files = new Set(places.map((place) => place.replace(/\d+$/, "")));
    let text = textsOf(source, ".name, .place, em, .why, pre:not(.diff *), .diff pre > :not(.gap)").join(" ");
    for (const file of files) text = text.split(file).map((rest, n) => (n ? rest.replace(/^\d+(:\d+)?/, "") : rest)).join(file);
    facts.set(item, { name: plain(source.querySelector(".name").textContent), text, places });
  }
  return facts.get(item);
}

// A line number counts only together with its file, as in "rows.csv:8".
function hasWord(item, word) {
  const { text, places } = factsOf(item);
  return text.includes(word) || (/.:\d+$/.test(word) && places.some((place) => place.endsWith(word)));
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
    for (const label of this.section.querySelectorAll(".count")) label.textContent = count(matches.length);
    this.show(this.page);
  }
}

const lists = [...document.querySelectorAll("[data-page]")].map((element) => new List(element));

const searched = lists.filter((list) => list.section);
const cases = searched.at(-1);
const operations = searched.find((list) => list.section.id === "coverage");
const afterCases = cases?.section.nextSibling;

function filter() {
  const status = form.elements.status.value;
  const query = plain(form.elements.text.value);
  const words = query.split(" ");
  const hasWords = (item) => !query || words.every((word) => hasWord(item, word));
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
  nothing.hidden = searched.some((list) => list.matches.length);
  const share = (list, noun) => `${count(list.matches.length)} of ${count(list.items.length)} ${noun}`;
  const further = operations?.matches.length ? `, ${share(operations, "operations")}` : "";
  form.elements.found.value = active ? share(cases, "cases") + further : "";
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

// Going back returns to the link that was followed, though a card that opened above has moved it.
function arrive() {
  const link = links[history.state?.link];
  if (!link?.getClientRects().length) return reveal(location.hash.slice(1));
  link.focus();
  scrollBy(0, link.getBoundingClientRect().top - history.state.top);
}

// A diff that is larger than its box starts at the first mark of its first change.
const diffs = new ResizeObserver((entries) => {
  for (const { target: box, contentRect } of entries) {
    const change = box.querySelector(".old, .new");
    if (!change || !contentRect.height) continue;
    let line = change;
    while (line?.matches(".old, .new") && !line.querySelector("mark")) line = line.nextElementSibling;
    const [inner, outer] = [line?.querySelector("mark") ?? change, box].map((element) => element.getBoundingClientRect());
    box.scrollBy(0, inner.top - outer.top - outer.height / 3);
  }
});
for (const box of document.querySelectorAll(".diff pre")) diffs.observe(box);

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
    history.replaceState({ link: links.indexOf(link), top: link.getBoundingClientRect().top }, "");
    history.scrollRestoration = "manual";
    history.pushState(null, "", link.href);
    history.scrollRestoration = "auto";
    reveal(link.hash.slice(1));
  });
  addEventListener("popstate", arrive);
  // A browser may bring back what the form held before a reload.
  addEventListener("pageshow", () => {
    filter();
    arrive();
  });
}
