// One run's data, unpacked from the page.

class Run {
  /** @param {number} index The item's place in the page. */
  static async load(index) {
    const [timeline, objects] = await Promise.all([Run.unpack(`timeline-${index}`), Run.unpack(`objects-${index}`)]);
    return new Run(JSON.parse(new TextDecoder().decode(timeline)), objects);
  }

  /** @param {string} id */
  static async unpack(id) {
    const packed = atob(byId(id).textContent ?? "");
    const bytes = new Uint8Array(packed.length);
    for (let i = 0; i < packed.length; i++) bytes[i] = packed.charCodeAt(i);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Uint8Array(await new Response(stream).arrayBuffer());
  }

  /**
   * @param {Timeline} timeline
   * @param {Uint8Array} objects One JSON document a line.
   */
  constructor(timeline, objects) {
    this.timeline = timeline;
    this.objects = objects;
    this.lineStarts = [0];
    for (let end = objects.indexOf(10); end >= 0; end = objects.indexOf(10, end + 1)) this.lineStarts.push(end + 1);
    /** @type {Map<number, string>} */
    this.summaries = new Map();
    /** What the API faults took effect on. */
    this.hits = timeline.events.filter((event) => event.category === "hit");
  }

  /**
   * Returns the event of a history entry, or else the next one.
   * @param {number | undefined} seq
   * @returns {RunEvent | undefined}
   */
  event(seq) {
    const events = this.timeline.events;
    return seq === undefined ? undefined : events[firstIndex(events, (event) => event.seq >= seq)];
  }

  /**
   * @param {number} index
   * @returns {Json}
   */
  object(index) {
    return JSON.parse(new TextDecoder().decode(this.objects.subarray(this.lineStarts[index], this.lineStarts[index + 1])));
  }

  /**
   * Names the fields that an update changed.
   * @param {RunEvent} event
   */
  changedFields({seq, change}) {
    if (change?.type !== "updated" || change.first) return "";
    let summary = this.summaries.get(seq);
    if (summary === undefined) {
      summary = summarise(differences(this.object(change.object - 1), this.object(change.object)));
      this.summaries.set(seq, summary);
    }
    return summary;
  }
}
