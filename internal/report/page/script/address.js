// Keeps the address up with the view, and gives Back a zoom to undo.

class Address {
  constructor() {
    /** What the address is yet to become. @type {string | undefined} */
    this.pending = undefined;
    this.timer = 0;
    /** When the latest change was made, if it was a zoom. */
    this.zoomedAt = -Infinity;
  }

  /**
   * @param {string} fragment
   * @param {boolean} zoomed Zooms that follow each other closely, as those of a wheel do, are one step back.
   */
  set(fragment, zoomed) {
    const continues = performance.now() - this.zoomedAt < 1000;
    if (fragment === (this.pending ?? location.hash)) return;
    this.zoomedAt = zoomed ? performance.now() : -Infinity;
    if (zoomed && !continues) {
      this.flush();
      history.pushState(null, "", fragment);
      return;
    }
    // Browsers limit how often the address may be replaced.
    clearTimeout(this.timer);
    this.pending = fragment;
    this.timer = setTimeout(() => this.flush(), 100);
  }

  flush() {
    clearTimeout(this.timer);
    if (this.pending !== undefined) history.replaceState(null, "", this.pending);
    this.pending = undefined;
  }

  /** Forgets the view that the reader has left. */
  discard() {
    this.pending = undefined;
    this.zoomedAt = -Infinity;
  }
}
