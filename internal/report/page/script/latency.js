// The plot of what clients saw: how long each operation took, and the outages.

const PLOT = 96;

/**
 * Each column of pixels shows the range and the mean of the operations that
 * ended in it, so the cost of painting does not grow with their number.
 * @param {Surface} surface
 * @param {View} view
 * @param {number} top
 */
function drawLatency(surface, view, top) {
  const {at, took, failed, outages = []} = view.run.timeline.traffic;
  if (!at || !took || !failed) return;
  const ceiling = top + 10, floor = top + PLOT - 12;
  const lowest = 2, highest = Math.max(4, Math.ceil(Math.log10(took.reduce((a, b) => Math.max(a, b), 1))));
  /** @param {number} length */
  const y = (length) => floor - (floor - ceiling) * Math.max(0, Math.log10(length) - lowest) / (highest - lowest);

  surface.text("muted", "client latency", 10, top + PLOT / 2, GUTTER - 60);
  for (let power = highest; power >= lowest; power -= highest - lowest > 5 ? 2 : 1) {
    surface.rectangle("grid", GUTTER, Math.round(y(10 ** power)), surface.width - GUTTER - RIGHT_MARGIN, 1);
    surface.text("muted", formatDuration(10 ** power), GUTTER - 6, y(10 ** power), 60, "right");
  }
  for (const outage of outages) {
    const extent = surface.extent(outage);
    if (extent) surface.rectangle("bad-wash", extent[0], top + 4, extent[1], PLOT - 6);
  }

  /** @type {Map<number, {least: number, most: number, sum: number, count: number, failures: number}>} */
  const columns = new Map();
  for (let i = firstIndex(at, (time) => time >= view.from); i < at.length && at[i] <= view.to; i++) {
    const x = Math.floor(surface.x(at[i]));
    let column = columns.get(x);
    if (!column) columns.set(x, column = {least: Infinity, most: 0, sum: 0, count: 0, failures: 0});
    if (failed[i]) {
      column.failures++;
      continue;
    }
    column.least = Math.min(column.least, took[i]);
    column.most = Math.max(column.most, took[i]);
    column.sum += took[i];
    column.count++;
  }
  for (const [x, {least, most, sum, count, failures}] of columns) {
    if (failures > 0) surface.rectangle("bad", x, floor + 4, 1.5, 5);
    if (count === 0) continue;
    surface.rectangle("accent", x, y(most), 1, y(least) - y(most), 0.3);
    surface.rectangle("accent", x, y(sum / count) - 1, 1.5, 2);
  }

  // Only the longest outage in view is labelled, since short ones come in crowds.
  const longest = outages.filter((outage) => surface.extent(outage)).sort((a, b) => (b.to - b.from) - (a.to - a.from))[0];
  const extent = longest && surface.extent(longest);
  if (extent) {
    const onLeft = extent[0] > surface.width / 2 && extent[1] < 100;
    const x = extent[1] >= 100 ? extent[0] + 6 : onLeft ? extent[0] - 4 : extent[0] + extent[1] + 4;
    surface.text("bad", `outage ${formatDuration(longest.to - longest.from)}`, x, top + 13, 100, onLeft ? "right" : "left");
  }

  surface.rows.push({top, bottom: top + PLOT, find: (x) => {
    const outage = surface.spanAt(outages, x), column = columns.get(Math.floor(x));
    if (outage) return {...outage, text: "no write was acknowledged\n" + outage.text};
    if (!column) return undefined;
    const range = column.count > 0 ? ` in ${formatDuration(column.least)} to ${formatDuration(column.most)}` : "";
    return {text: `${column.count} answered${range}, ${column.failures} failed`};
  }});
}
