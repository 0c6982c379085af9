// The list of runs and findings, and the heading of the one that is open.

/** @type {Record<Item["status"], string>} */
const SECTION_TITLES = {found: "Findings", fail: "Failed", error: "Inconclusive", unrepeated: "Did not repeat", pass: "Passed"};

class ItemList {
  /** @param {Page} page */
  constructor(page) {
    byId("totals").textContent = page.totals;
    byId("notes").append(
      ...(page.errors ?? []).map((error) => element("p", {"data-status": "error"}, error)),
      ...(page.notes ?? []).map((note) => element("p", {}, note)));

    /** @type {Map<Item, HTMLAnchorElement>} */
    this.links = new Map();
    for (const [status, title] of Object.entries(SECTION_TITLES)) {
      const items = page.items.filter((item) => item.status === status);
      if (items.length === 0) continue;
      const section = element("section", {"data-status": status}, element("h2", {}, `${title} · ${items.length}`));
      for (const item of items) {
        const link = element("a", {href: "#" + encodeURIComponent(item.id)},
          element("span", {class: "name"}, item.name), element("span", {class: "muted"}, item.took));
        this.links.set(item, section.appendChild(link));
      }
      byId("items").append(section);
    }

    const find = inputById("find-run");
    find.addEventListener("input", () => {
      for (const [item, link] of this.links) link.hidden = !item.name.toLowerCase().includes(find.value.toLowerCase());
    });
  }

  /** @param {Item} current */
  mark(current) {
    for (const [item, link] of this.links) link.setAttribute("aria-current", String(item === current));
    this.links.get(current)?.scrollIntoView({block: "nearest"});
  }

  /** @param {1 | -1} direction */
  step(direction) {
    const links = [...this.links.values()].filter((link) => !link.hidden);
    links[links.findIndex((link) => link.ariaCurrent === "true") + direction]?.click();
  }
}

/** @param {Item} item */
function showHeading(item) {
  /**
   * @param {string} title
   * @param {string} value
   */
  const figure = (title, value, bad = false) =>
    element("div", {}, element("dt", {}, title), element("dd", {class: bad ? "bad" : ""}, value));
  const heading = byId("heading");
  heading.dataset.status = item.status;
  heading.replaceChildren(
    element("div", {class: "title"},
      element("h1", {}, element("span", {class: "badge"}, item.status), item.name),
      element("p", {}, item.description),
      element("p", {class: "muted"}, [item.took, ...item.facts ?? []].filter(Boolean).join(" · "))),
    ...(item.traffic ?? []).map((traffic) => element("dl", {class: "figures", title: `traffic to ${traffic.service}`},
      figure("writes acknowledged", traffic.acknowledged.toLocaleString("en")),
      figure("lost", traffic.unchecked ? "not checked" : traffic.lost.toLocaleString("en"), traffic.lost > 0),
      figure("longest outage", formatDuration(traffic.outageSeconds * 1e6)))),
    ...item.text ? [element("pre", {tabindex: "0"}, item.text)] : []);
  document.title = `${item.name} · Seatrial`;
}
