// The list of the events in view. Only the rows that are in sight exist.

const EVENT_ROW = 22;

class EventList {
  constructor() {
    /** @type {View | undefined} */
    this.view = undefined;
    /** The view's query when the list last scrolled to its selection. @type {string | undefined} */
    this.revealed = undefined;
    this.scroller = byId("events");
    this.extent = byId("event-extent");
    this.scroller.addEventListener("scroll", () => this.view && this.fill(this.view));
    this.scroller.addEventListener("click", ({target}) => {
      const row = /** @type {HTMLElement | null} */ (/** @type {Element} */ (target).closest(".event"));
      if (row) this.view?.select(this.view.run.event(Number(row.dataset.seq)));
    });
  }

  /** @param {View} view */
  render(view) {
    const [first, end] = view.range(view.matching);
    byId("count").textContent = `${(end - first).toLocaleString("en")} of ${formatCount(view.run.timeline.events.length, "event")}`;
    this.extent.style.height = `${(end - first) * EVENT_ROW}px`;
    if (view !== this.view) this.scroller.scrollTop = 0;
    if (view !== this.view || view.query() !== this.revealed) {
      // A failed run opens at its failure.
      const seq = view.selected?.seq ?? (view !== this.view ? view.run.timeline.failure?.event : undefined);
      if (seq !== undefined) {
        scrollIntoSight(this.scroller, (firstIndex(view.matching, (event) => event.seq >= seq) - first) * EVENT_ROW, EVENT_ROW);
      }
    }
    this.view = view;
    this.revealed = view.query();
    this.fill(view);
  }

  /** @param {View} view */
  fill(view) {
    const [first, end] = view.range(view.matching);
    const from = first + Math.max(0, Math.floor(this.scroller.scrollTop / EVENT_ROW) - 2);
    const to = Math.min(end, from + Math.ceil(this.scroller.clientHeight / EVENT_ROW) + 5);
    this.extent.replaceChildren(...view.matching.slice(from, to).map((event, i) => {
      const row = eventRow(view, event);
      Object.assign(row.style, {top: `${(from - first + i) * EVENT_ROW}px`, height: `${EVENT_ROW}px`});
      return row;
    }));
    this.scroller.setAttribute("aria-activedescendant", view.selected ? `event-${view.selected.seq}` : "");
  }
}

/**
 * @param {View} view
 * @param {RunEvent} event
 */
function eventRow(view, event) {
  const fields = view.run.changedFields(event);
  return element("div", {
    "id": `event-${event.seq}`,
    "class": event.seq === view.run.timeline.failure?.event ? "event failure" : "event",
    "role": "option",
    "aria-selected": String(event === view.selected),
    "data-seq": String(event.seq),
    "data-category": event.category,
  },
  element("span", {class: "time"}, formatTime(event.at)),
  element("span", {class: "lane"}, event.lane),
  element("span", {class: event.bad ? "text bad" : "text"}, event.text, fields && element("span", {class: "muted"}, " " + fields)));
}
