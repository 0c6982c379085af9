// A canvas with labels on the left and time on the right. It remembers what it
// drew where, so that the pointer can be told what it is over.

/** @typedef {{text: string, event?: RunEvent, span?: Span, lane?: string}} Target */

const GUTTER = 184;
const RIGHT_MARGIN = 14;
const ROW = 20;

class Surface {
  /** @param {string} id */
  constructor(id) {
    this.canvas = /** @type {HTMLCanvasElement} */ (byId(id));
    this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.style = getComputedStyle(this.canvas);
    this.width = this.height = this.from = 0;
    this.scale = 1;
    /** @type {{top: number, bottom: number, find: (x: number) => Target | undefined}[]} */
    this.rows = [];
    /** @type {Map<string, string>} */
    this.colours = new Map();
    /** @type {Labels | undefined} */
    this.labels = undefined;
  }

  /**
   * Clears the canvas for a view, at a size in CSS pixels.
   * @param {View} view
   * @param {number} width
   * @param {number} height
   */
  begin(view, width, height) {
    Object.assign(this, {width, height, from: view.from, rows: []});
    this.scale = Math.max(1, width - GUTTER - RIGHT_MARGIN) / (view.to - view.from);
    this.colours.clear();
    Object.assign(this.canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
    Object.assign(this.canvas.style, {width: `${width}px`, height: `${height}px`});
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.font = `11.5px ${this.style.getPropertyValue("--sans")}`;
    this.context.textBaseline = "middle";
  }

  /** @param {number} at */
  x(at) {
    return GUTTER + (at - this.from) * this.scale;
  }

  /** @param {number} x */
  time(x) {
    return this.from + (x - GUTTER) / this.scale;
  }

  /** @param {string} colour The name of a custom property of the theme. */
  use(colour) {
    if (!this.colours.has(colour)) this.colours.set(colour, this.style.getPropertyValue(`--${colour}`));
    this.context.fillStyle = this.colours.get(colour) ?? "";
  }

  /**
   * @param {string} colour
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {number} height
   * @param {number} opacity
   */
  rectangle(colour, x, y, width, height, opacity = 1) {
    this.use(colour);
    this.context.globalAlpha = opacity;
    this.context.fillRect(x, y, width, height);
    this.context.globalAlpha = 1;
  }

  /**
   * Writes as much of a text as fits.
   * @param {string} colour
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {number} room
   * @param {CanvasTextAlign} align
   */
  text(colour, text, x, y, room, align = "left") {
    if (room < 24) return;
    text = text.slice(0, 200);
    if (this.context.measureText(text).width > room) {
      const cuts = Array.from({length: text.length}, (_, i) => i + 1);
      text = text.slice(0, firstIndex(cuts, (cut) => this.context.measureText(text.slice(0, cut) + "…").width > room)) + "…";
    }
    this.use(colour);
    this.context.textAlign = align;
    this.context.fillText(text, x, y);
  }

  /**
   * Returns the left edge and the width of what is in view of a span, or nothing.
   * @param {Span} span
   * @returns {[number, number] | undefined}
   */
  extent(span) {
    const left = Math.max(GUTTER, this.x(span.from)), right = Math.min(this.width - RIGHT_MARGIN, this.x(span.to));
    return right < left - 0.5 ? undefined : [left, Math.max(3, right - left)];
  }

  /**
   * @param {Span} span
   * @param {string} fill
   * @param {string} ink
   * @param {number} top
   */
  band(span, fill, ink, top) {
    const extent = this.extent(span);
    if (!extent) return;
    this.use(fill);
    this.context.beginPath();
    this.context.roundRect(extent[0], top + 2, extent[1] - 1, ROW - 4, 3);
    this.context.fill();
    const room = extent[1] - 10;
    if (!span.label || room < 24) return;
    // Holders differ at the ends of their names.
    const label = span.tone === "holder" ? cutMiddle(span.label, (text) => this.context.measureText(text).width <= room) : span.label;
    this.text(ink, label, extent[0] + 6, top + ROW / 2 + 0.5, room);
  }

  /**
   * @param {Span[]} spans
   * @param {number} x
   * @returns {Target | undefined}
   */
  spanAt(spans, x) {
    const span = spans.findLast((span) => {
      const extent = this.extent(span);
      return extent && extent[0] <= x && x <= extent[0] + extent[1];
    });
    return span && {span, text: `${span.label ?? ""}\n${formatTime(span.from)}, for ${formatDuration(span.to - span.from)}`.trim()};
  }

  /** Returns round times at which to rule lines, and how many decimals they need. */
  ticks() {
    const least = 80 / this.scale, power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((n) => n * power >= least) ?? 10);
    const times = [];
    for (let at = Math.ceil(this.from / step) * step; this.x(at) <= this.width - RIGHT_MARGIN; at += step) times.push(at);
    return {times, decimals: Math.max(0, 6 - Math.floor(Math.log10(step)))};
  }

  /**
   * Draws what lies behind every row: the grid, and the times at which a fault was in force.
   * @param {View} view
   * @param {number} top
   */
  backdrop(view, top) {
    for (const at of this.ticks().times) this.rectangle("grid", Math.round(this.x(at)), top, 1, this.height);
    this.use("warn-wash");
    this.context.beginPath();
    for (const track of view.run.timeline.tracks) {
      for (const span of track.spans) {
        const extent = span.tone === "fault" && this.extent(span);
        if (extent) this.context.rect(extent[0], top, extent[1] - 1, this.height);
      }
    }
    this.context.globalAlpha = 0.25;
    this.context.fill();
    this.context.globalAlpha = 1;
  }

  /**
   * Rules the selected moment and the failing one across every row.
   * @param {View} view
   * @param {number} top
   */
  moments(view, top) {
    const failure = view.run.timeline.failure, selected = view.selected;
    if (selected && view.covers(selected.at)) this.rectangle("accent", Math.round(this.x(selected.at)), top, 1, this.height, 0.7);
    if (failure && view.covers(failure.at)) this.rectangle("bad", Math.round(this.x(failure.at)) - 1, top, 2, this.height);
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  targetAt(x, y) {
    return this.rows.find((row) => row.top <= y && y < row.bottom)?.find(x);
  }
}
