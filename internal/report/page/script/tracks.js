// The upper part of the chart: the time axis, steps, faults, and who held what.

const AXIS = 24;

/**
 * Returns the fill and the ink of a span.
 * @param {Span} span
 * @param {string[]} holders Every holder's name, so that each keeps one colour.
 * @returns {[string, string]}
 */
function spanColours(span, holders = []) {
  switch (span.tone) {
    case "holder": return [`holder-${holders.indexOf(span.label ?? "") % 6}`, "ink"];
    case "failed": return ["bad-wash", "bad"];
    case "fault": return ["warn-wash", "warn"];
    case "up": return ["good-wash", "good"];
    case "step": return ["step", "ink"];
    case "down": return ["step", "muted"];
    case "plain": return ["grid", "muted"];
  }
}

/**
 * @param {Surface} surface
 * @param {View} view
 * @param {number} width
 */
function drawTracks(surface, view, width) {
  const {tracks, traffic, failure} = view.run.timeline;
  const rowCounts = tracks.map((track) => track.spans.reduce((most, span) => Math.max(most, span.row ?? 0), 0) + 1);
  const height = AXIS + 4 + rowCounts.reduce((sum, rows) => sum + rows * ROW, 0) + (traffic.at ? PLOT : 0);
  surface.begin(view, width, height);
  surface.canvas.ariaLabel = "Over time: " + tracks.map((track) => track.title).join(", ");
  surface.backdrop(view, AXIS);

  const {times, decimals} = surface.ticks();
  for (const at of times) surface.text("muted", (at / 1e6).toFixed(decimals) + "s", surface.x(at), AXIS / 2 + 1, 80, "center");

  const holders = [...new Set(tracks.flatMap((track) => track.spans).filter((span) => span.tone === "holder").map((span) => span.label ?? ""))];
  const titles = new Labels(tracks.map((track) => track.title), surface.context.font, GUTTER - 16);
  let top = AXIS;
  tracks.forEach((track, i) => {
    surface.text("muted", titles.of(track.title), 10, top + ROW / 2, GUTTER - 16);
    for (let row = 0; row < rowCounts[i]; row++, top += ROW) {
      const spans = track.spans.filter((span) => (span.row ?? 0) === row);
      for (const span of spans) surface.band(span, ...spanColours(span, holders), top);
      surface.rows.push({top, bottom: top + ROW, find: (x) => x < GUTTER ? {text: track.title} : surface.spanAt(spans, x)});
    }
  });
  drawLatency(surface, view, top);

  surface.moments(view, AXIS - 3);
  if (failure && view.covers(failure.at)) {
    const left = Math.min(surface.x(failure.at) - 22, width - 46);
    surface.rectangle("bad", left, 4, 44, 17);
    surface.text("page", "failed", left + 22, 13, 44, "center");
  }
}
