// The list of runs and findings, and the heading of the one that is open.

class ItemList {
  /** @param {Page} page */
  constructor(page) {
    byId("totals").textContent = page.totals;
    byId("notes").append(
      ...(page.errors ?? []).map((error) => element("p", {"data-status": "error"}, error)),
      ...(page.notes ?? []).map((note) => element("p", {}, note)));

    /** @type {Map<Item, HTMLAnchorElement>} */
    this.links = new Map();
    this.sections = page.sections.map(({status, title}) => {
      const items = page.items.filter((item) => item.status === status), heading = element("h2", {});
      const section = element("section", {"data-status": status}, heading);
      for (const item of items) this.links.set(item, section.appendChild(itemLink(item)));
      return {title, items, heading, section: byId("items").appendChild(section)};
    });

    const find = inputById("find-run");
    find.addEventListener("input", () => this.search(find.value));
    this.search("");
  }

  /**
   * Leaves the items that have every word in their entry, their section's title or their file's name.
   * @param {string} query
   */
  search(query) {
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    for (const {title, items, heading, section} of this.sections) {
      let shown = 0;
      for (const item of items) {
        const text = [title, item.status, item.name, item.summary, item.warnings && "warned warnings", item.facts?.[0]].join(" ").toLowerCase();
        const found = words.every((word) => text.includes(word));
        this.links.get(item)?.toggleAttribute("hidden", !found);
        if (found) shown++;
      }
      section.hidden = shown === 0;
      heading.textContent = `${title} · ${shown < items.length ? `${shown} of ` : ""}${items.length}`;
    }
    byId("no-match").hidden = words.length === 0 || this.sections.some(({section}) => !section.hidden);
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
function warningMark({warnings}) {
  return warnings ? element("span", {class: "warnings"}, formatCount(warnings, "warning")) : undefined;
}

/** @param {Item} item */
function itemLink(item) {
  return element("a", {href: "#" + encodeURIComponent(item.id), class: item.warnings ? "warned" : ""},
    element("span", {class: "entry"},
      element("span", {class: "name"}, item.name),
      item.summary && element("span", {class: "summary muted"}, item.summary),
      warningMark(item)),
    element("span", {class: "muted"}, item.took));
}

/** @param {Item | undefined} item */
function showHeading(item) {
  /**
   * @param {string} title
   * @param {string} value
   */
  const figure = (title, value, bad = false) =>
    element("div", {}, element("dt", {}, title), element("dd", {class: bad ? "bad" : ""}, value));
  const heading = byId("heading"), story = byId("story"), replay = byId("replay");
  story.hidden = !item?.text;
  if (story.textContent !== (item?.text ?? "")) story.textContent = item?.text ?? "";
  replay.hidden = !item?.replay;
  replay.querySelector("code")?.replaceChildren(item?.replay ?? "");
  if (!item) return heading.replaceChildren();
  heading.dataset.status = item.status;
  story.dataset.status = item.status === "pass" && item.warnings ? "warned" : item.status;
  heading.replaceChildren(
    element("div", {class: "title"},
      element("h1", {}, element("span", {class: "badge"}, item.status), item.name, warningMark(item)),
      element("p", {}, item.description),
      element("p", {class: "muted"}, [item.took, ...item.facts ?? []].filter(Boolean).join(" · "))),
    ...(item.traffic ?? []).map((traffic) => element("dl", {class: "figures", title: `traffic to ${traffic.service}`},
      figure("writes acknowledged", traffic.acknowledged.toLocaleString("en")),
      figure("lost", traffic.unchecked ? "not checked" : traffic.lost.toLocaleString("en"), traffic.lost > 0),
      figure("longest outage", formatDuration(traffic.outageSeconds * 1e6)))));
  document.title = `${item.name} · Seatrial`;
}
