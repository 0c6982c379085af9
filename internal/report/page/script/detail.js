// The selected event: what changed, who wrote it, and what was logged around it.

const LOG_LINES_AROUND = 40;

class Detail {
  constructor() {
    this.panel = byId("detail");
    /** @type {RunEvent | undefined} */
    this.shown = undefined;
    /** The view that the panel's buttons act on. @type {View | undefined} */
    this.view = undefined;
  }

  /** @param {View | undefined} view */
  render(view) {
    const event = view?.selected;
    if (event === this.shown && view === this.view) return;
    this.shown = event;
    this.view = view;
    this.panel.hidden = !event;
    if (!view || !event) return;

    const facts = [
      formatTime(event.at),
      event.change && `revision ${event.change.revision}`,
      event.took && `took ${formatDuration(event.took)}`,
      event.place,
    ];
    const effect = view.run.event(event.effect);
    this.panel.replaceChildren(element("div", {},
      element("header", {}, element("h2", {}, event.lane), button({"aria-label": "Close"}, "×", () => view.select(undefined))),
      element("p", {class: event.bad ? "bad" : ""}, event.text),
      element("p", {class: "muted"}, facts.filter(Boolean).join(" · ")),
      event.change && writerSection(view, event, event.change),
      effect && element("section", {}, element("h3", {}, "Effect"), eventLink(view, effect)),
      changeSection(view.run, event.change ?? effect?.change),
      logSection(view.run, event)));
    this.panel.scrollTop = 0;
    centreLog(this.panel);
  }
}

/**
 * @param {View} view
 * @param {RunEvent} event
 */
function eventLink(view, event) {
  return button({class: "link"}, `${event.lane} ${event.text}`, () => view.select(event));
}

/**
 * @param {View} view
 * @param {RunEvent} event
 * @param {Version} change
 */
function writerSection(view, event, change) {
  if (change.type === "existing") return undefined;
  const writer = event.writer, request = view.run.event(event.cause), evidence = view.run.event(writer?.event);
  return element("section", {class: "request"}, element("h3", {}, "Writer"),
    writer
      ? element("p", {class: "writer"}, writer.name, writer.inference && element("span", {class: "muted"}, ` (inferred: ${writer.inference})`))
      : element("p", {class: "writer muted"}, "Unknown: the history has no request for it, and the object bears no sign of who wrote it."),
    request && eventLink(view, request),
    evidence && eventLink(view, evidence));
}

/**
 * @param {Run} run
 * @param {Version | undefined} change
 */
function changeSection(run, change) {
  if (!change) return undefined;
  const object = run.object(change.object);
  const whole = element("div", {class: "box"}, element("pre", {}, toYaml(object)));
  if (change.first || change.type !== "updated") {
    return element("section", {}, element("h3", {}, change.type === "deleted" ? "Last stored" : "Object"), whole);
  }
  /**
   * @param {string} kind
   * @param {string} sign
   * @param {Json | undefined} value
   */
  const side = (kind, sign, value) => value !== undefined && element("pre", {class: kind}, toYaml(value).replace(/^/gm, sign));
  const found = differences(run.object(change.object - 1), object);
  return element("section", {}, element("h3", {}, "Diff"),
    found.length === 0
      ? element("p", {class: "muted"}, "Only the record of field managers changed.")
      : element("div", {class: "box diff"}, ...found.flatMap(({path, before, after}) =>
        [element("pre", {class: "path"}, path), side("removed", "- ", before), side("added", "+ ", after)])),
    element("details", {}, element("summary", {}, "The whole object"), whole));
}

/**
 * Begins with the log of whoever acted, if there is one, and else with all of them.
 * @param {Run} run
 * @param {RunEvent} event
 */
function logSection(run, event) {
  const logs = run.timeline.logs;
  if (logs.length === 0) return undefined;
  const party = run.event(event.cause)?.lane ?? event.lane;
  const choice = element("select", {"aria-label": "Whose log"},
    element("option", {value: ""}, "everyone"), ...logs.map(({source}) => element("option", {value: source}, source)));
  choice.value = logs.find(({source}) => source === party || source.startsWith(party + "/"))?.source ?? "";
  const box = element("div", {class: "box logs", tabindex: "0"});
  const section = element("section", {}, element("h3", {}, "Logs", choice), box);

  const fill = () => {
    const lines = logs.filter(({source}) => !choice.value || source === choice.value).flatMap(({source, at, text}) => {
      const next = firstIndex(at, (time) => time > event.at), from = Math.max(0, next - LOG_LINES_AROUND);
      return at.slice(from, next + LOG_LINES_AROUND).map((time, i) => ({source, at: time, text: text[from + i]}));
    }).sort((a, b) => a.at - b.at);
    const next = firstIndex(lines, (line) => line.at > event.at);
    /** @param {typeof lines[0]} line */
    const row = ({source, at, text}) => element("pre", {},
      element("span", {class: "muted"}, choice.value ? `${formatTime(at)} ` : `${formatTime(at)} ${source} `),
      text.replace(/\x1b\[[0-9;]*m/g, ""));
    box.replaceChildren(
      ...lines.slice(Math.max(0, next - LOG_LINES_AROUND), next).map(row),
      element("pre", {class: "now"}, `${formatTime(event.at)} this event`),
      ...lines.slice(next, next + LOG_LINES_AROUND).map(row));
  };
  choice.addEventListener("change", () => {
    fill();
    centreLog(section);
  });
  fill();
  return section;
}

/** @param {HTMLElement} container */
function centreLog(container) {
  const now = container.querySelector(".now");
  if (now instanceof HTMLElement && now.parentElement) now.parentElement.scrollTop = now.offsetTop - now.parentElement.clientHeight / 2;
}
