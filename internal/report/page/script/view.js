// What the reader is looking at in one run: a stretch of time, a filter and a
// selected event. It is kept in the address, so that any view can be linked to.

/** @type {[Category, string][]} */
const CATEGORIES = [
  ["scenario", "steps"], ["change", "changes"], ["write", "writes"], ["read", "reads"],
  ["process", "processes"], ["client", "clients"], ["routine", "routine"],
];
const HIDDEN_AT_FIRST = "read,routine";
const NARROWEST_VIEW = 1000;

class View {
  /**
   * @param {Run} run
   * @param {URLSearchParams} query
   * @param {() => void} changed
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
    /** The events that pass the filter. @type {RunEvent[]} */
    this.matching = [];
    /** The lanes that are shown, each with its part of those events. @type {{lane: Lane, events: RunEvent[]}[]} */
    this.lanes = [];
    this.match();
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

  match() {
    const words = this.filter.toLowerCase().split(/\s+/).filter((word) => word && word !== "-");
    /** @param {RunEvent} event */
    const wanted = (event) => {
      const text = `${event.lane} ${event.text}`.toLowerCase();
      return words.every((word) => word.startsWith("-") ? !text.includes(word.slice(1)) : text.includes(word));
    };
    const {events, lanes} = this.run.timeline;
    this.matching = events.filter((event) => !this.hidden.has(event.category) && (words.length === 0 || wanted(event)));
    const rows = new Map(lanes.map((lane) => [lane.name, {lane, events: /** @type {RunEvent[]} */ ([])}]));
    for (const event of this.matching) rows.get(event.lane)?.events.push(event);
    this.lanes = [...rows.values()].filter(({lane, events}) => events.length > 0 || words.length === 0 && lane.group !== "objects");
  }

  /** @param {string} filter */
  setFilter(filter) {
    this.filter = filter;
    this.match();
    this.changed();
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
    this.changed();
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
    if (failure) this.select(this.run.event(failure.event));
  }
}
