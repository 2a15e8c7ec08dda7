"use strict";
// The page is whole without this script, which only hides what is not being looked for.
const form = document.getElementById("filter");
const texts = new Map();

function textOf(item) {
  if (!texts.has(item)) {
    const card = item.dataset.card && document.getElementById(item.dataset.card);
    texts.set(item, (item.textContent + (card ? card.textContent : "")).toLowerCase());
  }
  return texts.get(item);
}

// A long list shows a page of its matches, since layout is what makes a large report slow.
class List {
  constructor(element) {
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
    element.after(this.more);
    this.show(this.page);
    element.removeAttribute("data-page");
  }

  show(limit) {
    this.limit = limit;
    const shown = new Set(this.matches.slice(0, limit));
    for (const item of this.items) item.toggleAttribute("hidden", !shown.has(item));
    const rest = this.matches.length - shown.size;
    this.more.hidden = !rest;
    this.more.textContent = `Show more (${rest.toLocaleString("en")} left)`;
    if (this.section) this.section.hidden = !shown.size;
  }
}

const lists = [...document.querySelectorAll("[data-page]")].map((element) => new List(element));

function filter() {
  const status = form.elements.status.value;
  const words = form.elements.text.value.toLowerCase().split(/\s+/).filter(Boolean);
  const active = Boolean(status || words.length);
  const fits = (item) =>
    (!status || item.dataset.status === status) && words.every((word) => textOf(item).includes(word));
  document.body.classList.toggle("filtering", active);
  for (const list of lists.filter((list) => list.section)) {
    list.matches = list.items.filter(fits);
    list.show(list.page);
  }
  const { matches, items } = lists.at(-1);
  const counts = [matches, items].map((cases) => cases.length.toLocaleString("en"));
  form.elements.found.value = active ? `${counts.join(" of ")} cases` : "";
}

function reveal(id) {
  const card = document.getElementById(id);
  if (!card?.matches(".card")) return;
  card.hidden = card.closest("section").hidden = false;
  card.open = true;
  card.scrollIntoView();
  card.querySelector("summary").focus();
}

if (form) {
  form.hidden = false;
  form.addEventListener("input", filter);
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
    const link = event.target.closest("a[href^='#case-']");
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
