// The lower part of the chart: a lane for each controller replica, member and
// object. Only the lanes that are scrolled into sight are drawn.

/** @type {Record<Category, string>} */
const TICK_COLOURS = {hit: "bad", change: "accent", write: "write", read: "muted", routine: "muted", scenario: "ink", process: "ink", client: "muted"};

/**
 * @param {Surface} surface
 * @param {View} view
 * @param {HTMLElement} scroller
 */
function drawLanes(surface, view, scroller) {
  surface.begin(view, scroller.clientWidth, scroller.clientHeight);
  surface.canvas.ariaLabel = `${formatCount(view.lanes.length, "lane")}. The events are listed below.`;
  surface.backdrop(view, 0);
  const labels = surface.labels = Labels.ofLanes(surface.labels, view.run, surface.context.font, GUTTER - 16);
  const scrolled = scroller.scrollTop;
  for (let i = Math.floor(scrolled / ROW); i < view.lanes.length && i * ROW < scrolled + surface.height; i++) {
    const {lane, events} = view.lanes[i], top = i * ROW - scrolled;
    if (lane.name === view.selected?.lane) surface.rectangle("chosen", 0, top, surface.width, ROW);
    if (i > 0 && view.lanes[i - 1].lane.group !== lane.group) surface.rectangle("line", 0, top, surface.width, 1);
    surface.text(lane.group === "objects" ? "muted" : "ink", labels.of(lane.name), 10, top + ROW / 2, GUTTER - 16);
    for (const span of lane.spans ?? []) surface.band(span, ...spanColours(span), top);
    // Where spans have labels, the ticks keep below them.
    if (lane.spans?.some((span) => span.label)) drawTicks(surface, view, events, top + ROW - 6, 6);
    else drawTicks(surface, view, events, top + 4, ROW - 8);
    surface.rows.push({top, bottom: top + ROW, find: (x) => x < GUTTER - 4
      ? {text: lane.name, lane: lane.name}
      : eventNear(surface, view, events, x) ?? surface.spanAt(lane.spans ?? [], x)});
  }
  surface.moments(view, 0);
}

/**
 * Draws at most one tick in a column of pixels, and lets no other hide a bad one.
 * @param {Surface} surface
 * @param {View} view
 * @param {RunEvent[]} events
 * @param {number} top
 * @param {number} height
 */
function drawTicks(surface, view, events, top, height) {
  /** @type {Map<number, RunEvent>} */
  const columns = new Map();
  const [first, end] = view.range(events);
  for (let i = first; i < end; i++) {
    const x = Math.round(surface.x(events[i].at));
    if (!columns.get(x)?.bad) columns.set(x, events[i]);
  }
  for (const [x, event] of columns) surface.rectangle(event.bad ? "bad" : TICK_COLOURS[event.category], x - 1, top, 2, height);
}

/**
 * @param {Surface} surface
 * @param {View} view
 * @param {RunEvent[]} events
 * @param {number} x
 * @returns {Target | undefined}
 */
function eventNear(surface, view, events, x) {
  const reach = 5;
  /** @param {RunEvent} event */
  const distance = (event) => Math.abs(surface.x(event.at) - x);
  const after = firstIndex(events, (event) => surface.x(event.at) >= x);
  const event = events.slice(Math.max(0, after - 1), after + 1)
    .filter((event) => distance(event) <= reach && view.covers(event.at))
    .sort((a, b) => distance(a) - distance(b))[0];
  return event && {event, text: `${formatTime(event.at)} ${event.text}\n${view.run.changedFields(event)}`.trim().slice(0, 400)};
}
