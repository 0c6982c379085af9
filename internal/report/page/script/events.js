// The list of the events in view. Only the rows that are in sight exist.

const EVENT_ROW = 22;
const LANE_COLUMN = 240;

class EventList {
  constructor() {
    /** @type {View | undefined} */
    this.view = undefined;
    /** The view's query and the list's height when the list last scrolled to its selection. @type {string | undefined} */
    this.revealed = undefined;
    /** @type {Labels | undefined} */
    this.labels = undefined;
    this.scroller = byId("events");
    this.extent = byId("event-extent");
    this.scroller.addEventListener("scroll", () => this.view && this.fill(this.view));
    this.scroller.addEventListener("click", ({target}) => {
      const row = /** @type {HTMLElement | null} */ (/** @type {Element} */ (target).closest(".event"));
      if (row) this.view?.select(this.view.run.event(Number(row.dataset.seq)));
    });
  }

  /** @param {View} view */
  resize(view) {
    const [first, end] = view.range(view.matching);
    this.extent.style.height = `${(end - first) * EVENT_ROW}px`;
  }

  /**
   * @param {View} view
   * @param {boolean} isFinding A finding opens where its fault hit, and a failed run at its failure.
   */
  render(view, isFinding) {
    const {run} = view, opened = view !== this.view, state = `${view.query()} ${this.scroller.clientHeight}`;
    const room = Math.round(Math.min(LANE_COLUMN, this.scroller.clientWidth * 0.33));
    this.scroller.style.setProperty("--lane-column", `${room}px`);
    this.labels = Labels.ofLanes(this.labels, run, `12px ${getComputedStyle(this.scroller).getPropertyValue("--mono")}`, room);
    if (opened) this.scroller.scrollTop = 0;
    const moved = opened || state !== this.revealed;
    const event = view.selected ?? (opened ? isFinding && run.hits[0] || run.event(run.timeline.failure?.event) : undefined);
    if (moved && event) scrollIntoSight(this.scroller, (view.placeOf(event) - view.range(view.matching)[0]) * EVENT_ROW, EVENT_ROW);
    this.view = view;
    this.revealed = state;
    this.fill(view);
    // A window may be too low for the page to fit.
    if (moved && view.selected) document.getElementById(`event-${view.selected.seq}`)?.scrollIntoView({block: "nearest"});
  }

  /** @param {View} view */
  fill(view) {
    const [first, end] = view.range(view.matching);
    const from = first + Math.max(0, Math.floor(this.scroller.scrollTop / EVENT_ROW) - 2);
    const to = Math.min(end, from + Math.ceil(this.scroller.clientHeight / EVENT_ROW) + 5);
    this.extent.replaceChildren(...view.matching.slice(from, to).map((event, i) => {
      const row = eventRow(view, event, this.labels?.of(event.lane) ?? event.lane);
      Object.assign(row.style, {top: `${(from - first + i) * EVENT_ROW}px`, height: `${EVENT_ROW}px`});
      return row;
    }));
    this.scroller.setAttribute("aria-activedescendant", view.selected ? `event-${view.selected.seq}` : "");
  }
}

/**
 * @param {View} view
 * @param {RunEvent} event
 * @param {string} lane As much of its lane's name as fits.
 */
function eventRow(view, event, lane) {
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
  element("span", {class: "lane", title: event.lane}, lane),
  element("span", {class: event.bad ? "text bad" : "text"}, event.text, fields && element("span", {class: "muted"}, " " + fields)));
}
