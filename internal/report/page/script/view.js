// What the reader is looking at in one run: a stretch of time, a filter and a
// selected event. It is kept in the address, so that any view can be linked to.

/** @type {[Category, string][]} */
const CATEGORIES = [
  ["hit", "fault hits"], ["scenario", "steps"], ["change", "changes"], ["write", "writes"], ["read", "reads"],
  ["process", "processes"], ["client", "clients"], ["routine", "routine"],
];
const HIDDEN_AT_FIRST = "read,routine";
const NARROWEST_VIEW = 1000;

class View {
  /**
   * @param {Run} run
   * @param {URLSearchParams} query
   * @param {(zoomed?: boolean) => void} changed
   */
  constructor(run, query, changed) {
    this.run = run;
    this.changed = changed;
    this.filter = query.get("filter") ?? "";
    this.hidden = new Set((query.get("hide") ?? HIDDEN_AT_FIRST).split(",").filter(Boolean));
    this.selected = query.has("event") ? run.event(Number(query.get("event"))) : undefined;
    this.from = 0;
    this.to = run.timeline.end;
    this.setWindow(Number(query.get("from")) * 1e6 || 0, Number(query.get("to")) * 1e6 || this.to);
    /** The events that pass the filter, hidden or not. @type {RunEvent[]} */
    this.found = filterEvents(run, this.filter);
    /** Those that are not hidden, and the one that a key or a link has led to. @type {RunEvent[]} */
    this.matching = [];
    /** The lanes that are shown, each with its part of those events. @type {{lane: Lane, events: RunEvent[]}[]} */
    this.lanes = [];
    /** The event that is listed only because it is selected. @type {RunEvent | undefined} */
    this.extra = undefined;
    this.match(this.selected);
  }

  query() {
    const query = new URLSearchParams();
    const hidden = [...this.hidden].sort().join(",");
    if (this.selected) query.set("event", String(this.selected.seq));
    if (this.from > 0) query.set("from", String(this.from / 1e6));
    if (this.to < this.run.timeline.end) query.set("to", String(this.to / 1e6));
    if (this.filter) query.set("filter", this.filter);
    if (hidden !== HIDDEN_AT_FIRST) query.set("hide", hidden);
    return query.toString();
  }

  /** @param {RunEvent} [wanted] An event to list even if it is hidden or filtered out. */
  match(wanted) {
    this.matching = this.found.filter((event) => !this.hidden.has(event.category));
    this.extra = wanted && !this.lists(wanted) ? wanted : undefined;
    if (this.extra) this.matching.splice(this.placeOf(this.extra), 0, this.extra);
    const rows = new Map(this.run.timeline.lanes.map((lane) => [lane.name, {lane, events: /** @type {RunEvent[]} */ ([])}]));
    for (const event of this.matching) rows.get(event.lane)?.events.push(event);
    this.lanes = [...rows.values()].filter(({lane, events}) => events.length > 0 || !this.filter.trim() && lane.group !== "objects");
  }

  /**
   * Returns the index that an event has among those that are listed, or would have.
   * @param {RunEvent} event
   */
  placeOf({seq}) {
    return firstIndex(this.matching, (event) => event.seq >= seq);
  }

  /** @param {RunEvent} event */
  lists(event) {
    return this.matching[this.placeOf(event)] === event;
  }

  /** @param {string} filter */
  setFilter(filter) {
    this.filter = filter;
    this.found = filterEvents(this.run, filter);
    this.match();
    this.changed();
  }

  /** Lists all that the faults hit, and nothing else. */
  showHits() {
    this.hidden = new Set(CATEGORIES.map(([category]) => category).filter((category) => category !== "hit"));
    this.setWindow(0, Infinity);
    this.setFilter("");
  }

  /** @param {Category} category */
  toggle(category) {
    if (!this.hidden.delete(category)) this.hidden.add(category);
    this.match();
    this.changed();
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  setWindow(from, to) {
    const end = this.run.timeline.end;
    const length = Math.round(Math.min(end, Math.max(NARROWEST_VIEW, to - from)));
    this.from = Math.round(Math.max(0, Math.min(from, end - length)));
    this.to = this.from + length;
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  show(from, to) {
    this.setWindow(from, to);
    this.changed(true);
  }

  /**
   * @param {number} factor Below 1 zooms in.
   * @param {number} [pivot] The time that stays in place: by default the selected event, or the middle.
   */
  zoom(factor, pivot) {
    pivot ??= this.selected && this.covers(this.selected.at) ? this.selected.at : (this.from + this.to) / 2;
    factor = Math.max(factor, NARROWEST_VIEW / (this.to - this.from));
    this.show(pivot - (pivot - this.from) * factor, pivot + (this.to - pivot) * factor);
  }

  /** @param {number} widths */
  pan(widths) {
    const by = (this.to - this.from) * widths;
    this.show(this.from + by, this.to + by);
  }

  /** @param {number} at */
  covers(at) {
    return this.from <= at && at <= this.to;
  }

  /**
   * Returns the range of indexes of the events that are in view.
   * @param {RunEvent[]} events
   */
  range(events) {
    return [firstIndex(events, (event) => event.at >= this.from), firstIndex(events, (event) => event.at > this.to)];
  }

  /** @param {RunEvent | undefined} event */
  select(event) {
    this.selected = event;
    if (event !== this.extra && (this.extra || event && !this.lists(event))) this.match(event);
    if (event && !this.covers(event.at)) {
      const half = (this.to - this.from) / 2;
      this.setWindow(event.at - half, event.at + half);
    }
    this.changed();
  }

  /** @param {1 | -1} direction */
  step(direction) {
    const seq = this.selected?.seq;
    const [first, end] = this.range(this.matching);
    const next = seq === undefined ? first : firstIndex(this.matching, (event) => event.seq > seq);
    const previous = (seq === undefined ? end : firstIndex(this.matching, (event) => event.seq >= seq)) - 1;
    const event = this.matching[direction > 0 ? next : previous];
    if (event) this.select(event);
  }

  selectFailure() {
    const failure = this.run.timeline.failure;
    const event = this.run.event(failure?.event);
    if (!failure || !event) return;
    // The last event may be long before the failure, and both belong in view.
    if (!this.covers(event.at) || !this.covers(failure.at)) {
      const half = Math.max(this.to - this.from, 1.2 * Math.abs(failure.at - event.at)) / 2, middle = (event.at + failure.at) / 2;
      this.setWindow(middle - half, middle + half);
    }
    this.select(event);
  }
}
