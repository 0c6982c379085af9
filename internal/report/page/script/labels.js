// Names cut to fit a column, so that no two look alike.

/**
 * Keeps as much of a text as fits: more of its end, where the names of related objects differ.
 * @param {string} text
 * @param {(text: string) => boolean} fits
 */
function cutMiddle(text, fits) {
  return fits(text) ? text : longest(text.length, fits, (kept) => {
    const head = Math.floor(kept * 0.35);
    return text.slice(0, head) + "…" + text.slice(text.length - kept + head);
  });
}

/**
 * Returns the cut that keeps the most characters, and fits.
 * @param {number} most
 * @param {(text: string) => boolean} fits
 * @param {(kept: number) => string} cut
 */
function longest(most, fits, cut) {
  const counts = Array.from({length: most}, (_, i) => i + 1);
  return cut(firstIndex(counts, (kept) => !fits(cut(kept))));
}

class Labels {
  /**
   * Returns the labels of a run's lanes: the earlier ones, if they will do.
   * @param {Labels | undefined} earlier
   * @param {Run} run
   * @param {string} font
   * @param {number} room
   */
  static ofLanes(earlier, run, font, room) {
    if (earlier?.run === run && earlier.room === room) return earlier;
    const labels = new Labels(run.timeline.lanes.map((lane) => lane.name), font, room);
    labels.run = run;
    return labels;
  }

  /**
   * @param {string[]} names
   * @param {string} font
   * @param {number} room
   */
  constructor(names, font, room) {
    /** @type {Run | undefined} */
    this.run = undefined;
    this.room = room;
    const context = /** @type {CanvasRenderingContext2D} */ (element("canvas", {}).getContext("2d"));
    context.font = font;
    /** @param {string} text */
    this.fits = (text) => context.measureText(text).width <= room;
    this.labels = new Map(names.map((name) => [name, cutMiddle(name, this.fits)]));
    this.separate([...this.labels.keys()]);
  }

  /**
   * Cuts those names again that look alike, around the first place at which they differ.
   * @param {string[]} names
   */
  separate(names) {
    /** @type {Map<string, string[]>} */
    const alike = new Map();
    for (const name of names) alike.set(this.of(name), [...alike.get(this.of(name)) ?? [], name]);
    for (const group of alike.values()) {
      if (group.length < 2) continue;
      let shared = 0;
      while (group.every((name) => name[shared] === group[0][shared])) shared++;
      for (const name of group) {
        this.labels.set(name, longest(name.length, this.fits, (kept) => {
          const part = Math.floor(kept / 4), middle = kept - 2 * part, from = Math.max(part, shared - Math.floor(middle / 2));
          const tail = Math.max(from + middle, name.length - part);
          return name.slice(0, part) + (from > part ? "…" : "") + name.slice(from, from + middle) + (tail > from + middle ? "…" : "") + name.slice(tail);
        }));
      }
      if (new Set(group.map((name) => this.of(name))).size > 1) this.separate(group);
    }
  }

  /** @param {string} name */
  of(name) {
    return this.labels.get(name) ?? name;
  }
}
