// The chart as a whole, and what the pointer does in it.

class Chart {
  constructor() {
    /** @type {View | undefined} */
    this.view = undefined;
    /** @type {RunEvent | undefined} */
    this.revealed = undefined;
    /** Where the pointer went down, while it is down. @type {number | undefined} */
    this.pressedAt = undefined;
    this.scroller = byId("lane-scroller");
    this.tracks = new Surface("tracks");
    this.lanes = new Surface("lanes");

    this.scroller.addEventListener("scroll", () => this.view && drawLanes(this.lanes, this.view, this.scroller));
    for (const surface of [this.tracks, this.lanes]) {
      const canvas = surface.canvas;
      canvas.addEventListener("pointerdown", (pointer) => {
        if (pointer.button !== 0) return;
        this.pressedAt = pointer.offsetX;
        canvas.setPointerCapture(pointer.pointerId);
      });
      canvas.addEventListener("pointermove", (pointer) => this.move(surface, pointer));
      canvas.addEventListener("pointerup", (pointer) => this.release(surface, pointer));
      canvas.addEventListener("pointercancel", () => this.rest());
      canvas.addEventListener("pointerleave", () => this.rest());
      canvas.addEventListener("wheel", (wheel) => this.wheel(surface, wheel), {passive: false});
    }
  }

  /** @param {View} view */
  render(view) {
    this.view = view;
    // The lanes get the height that the tracks leave.
    byId("lane-extent").style.height = `${view.lanes.length * ROW}px`;
    drawTracks(this.tracks, view, this.scroller.clientWidth);
    drawLanes(this.lanes, view, this.scroller);
    if (view.selected !== this.revealed) {
      this.revealed = view.selected;
      const row = view.lanes.findIndex(({lane}) => lane.name === view.selected?.lane);
      if (row >= 0) scrollIntoSight(this.scroller, row * ROW, ROW);
    }
  }

  /**
   * Returns the edges of what has been dragged over, unless it is so little as to be a click.
   * @param {PointerEvent} pointer
   */
  dragged({offsetX}) {
    if (this.pressedAt === undefined || Math.abs(offsetX - this.pressedAt) < 5) return undefined;
    return [Math.min(offsetX, this.pressedAt), Math.max(offsetX, this.pressedAt)].map((x) => Math.max(GUTTER, x));
  }

  /**
   * @param {Surface} surface
   * @param {PointerEvent} pointer
   */
  move(surface, pointer) {
    const brush = byId("brush"), tooltip = byId("tooltip");
    const edges = this.dragged(pointer);
    const target = edges ? undefined : surface.targetAt(pointer.offsetX, pointer.offsetY);
    brush.hidden = !edges;
    tooltip.hidden = !target;
    surface.canvas.style.cursor = target?.event || target?.span || target?.lane ? "pointer" : "crosshair";
    if (edges) Object.assign(brush.style, {left: `${edges[0]}px`, width: `${edges[1] - edges[0]}px`});
    if (!target) return;
    tooltip.textContent = target.text;
    tooltip.style.left = "0";
    tooltip.style.left = `${Math.min(pointer.clientX + 12, innerWidth - tooltip.offsetWidth - 8)}px`;
    tooltip.style.top = `${pointer.clientY + 16}px`;
  }

  /**
   * @param {Surface} surface
   * @param {PointerEvent} pointer
   */
  release(surface, pointer) {
    const view = this.view, edges = this.dragged(pointer);
    if (!view || this.pressedAt === undefined) return;
    this.rest();
    const target = surface.targetAt(pointer.offsetX, pointer.offsetY);
    if (edges) {
      if (edges[1] > edges[0]) view.show(surface.time(edges[0]), surface.time(edges[1]));
    } else if (target?.lane) view.setFilter(view.filter === asTerm(target.lane) ? "" : asTerm(target.lane));
    else if (target?.event || target?.span) view.select(target.event ?? view.run.event(target.span?.event));
  }

  rest() {
    this.pressedAt = undefined;
    byId("brush").hidden = byId("tooltip").hidden = true;
  }

  /**
   * A plain turn of the wheel is left to scroll the lanes. A pinch arrives as a turn with Ctrl.
   * @param {Surface} surface
   * @param {WheelEvent} wheel
   */
  wheel(surface, wheel) {
    const sideways = wheel.shiftKey || Math.abs(wheel.deltaX) > Math.abs(wheel.deltaY);
    if (wheel.ctrlKey || wheel.metaKey) {
      this.view?.zoom(Math.exp(Math.max(-50, Math.min(50, wheel.deltaY)) / 100), surface.time(Math.max(GUTTER, wheel.offsetX)));
    } else if (sideways) this.view?.pan((wheel.deltaX || wheel.deltaY) / surface.width);
    else return;
    wheel.preventDefault();
  }
}
