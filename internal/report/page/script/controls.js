// The toolbar, the keys and the theme.

/** @param {App} app */
function bindControls(app) {
  const root = document.documentElement.dataset, keys = /** @type {HTMLDialogElement} */ (byId("keys"));
  const filter = inputById("filter"), prefersDark = matchMedia("(prefers-color-scheme: dark)");
  /** @param {boolean} dark */
  const setTheme = (dark) => {
    root.theme = dark ? "dark" : "light";
    app.render();
  };
  setTheme(prefersDark.matches);
  prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));

  /** Each action, with its keys and the button that does it too. @type {[string[], string, () => void][]} */
  const actions = [
    [["j", "ArrowDown"], "", () => app.view?.step(1)],
    [["k", "ArrowUp"], "", () => app.view?.step(-1)],
    [["h", "ArrowLeft"], "", () => app.view?.pan(-0.2)],
    [["l", "ArrowRight"], "", () => app.view?.pan(0.2)],
    [["]"], "", () => app.items.step(1)],
    [["["], "", () => app.items.step(-1)],
    [["/"], "", () => filter.focus()],
    [["Escape"], "", () => app.view?.select(undefined)],
    [["+", "="], "zoom-in", () => app.view?.zoom(0.5)],
    [["-"], "zoom-out", () => app.view?.zoom(2)],
    [["0"], "zoom-all", () => app.view?.show(0, Infinity)],
    [["f"], "to-failure", () => app.view?.selectFailure()],
    [["t"], "theme", () => setTheme(root.theme !== "dark")],
    [["?"], "show-keys", () => keys.showModal()],
  ];
  for (const [, id, action] of actions) if (id) byId(id).addEventListener("click", action);
  keys.addEventListener("click", () => keys.close());
  const command = /** @type {HTMLElement} */ (byId("replay").querySelector("code"));
  byId("replay").querySelector("button")?.addEventListener("click", () => {
    // Where the page is denied the clipboard, the selection is there to be copied by hand.
    getSelection()?.selectAllChildren(command);
    navigator.clipboard?.writeText(command.textContent ?? "").catch(() => {});
  });
  filter.addEventListener("input", () => app.view?.setFilter(filter.value));
  byId("categories").append(...CATEGORIES.map(([category, title]) =>
    button({"data-category": category}, title, () => app.view?.toggle(category))));

  addEventListener("keydown", (press) => {
    const target = /** @type {HTMLElement} */ (press.target);
    // Some layouts type brackets with AltGr, which arrives as Ctrl and Alt together.
    if (press.metaKey || press.ctrlKey !== press.altKey || keys.open) return;
    if (target.matches("input, select")) {
      // Browsers differ in whether Esc clears a search box, and in whether they then say so.
      if (press.key === "Escape" && target instanceof HTMLInputElement) {
        press.preventDefault();
        target.value = "";
        target.dispatchEvent(new Event("input"));
      }
      if (press.key === "Escape" || press.key === "Enter") target.blur();
      return;
    }
    // Arrows scroll a text that has the focus.
    if (press.key.startsWith("Arrow") && target.closest("#detail, #story")) return;
    const action = actions.find(([keys]) => keys.includes(press.key));
    if (!action) return;
    press.preventDefault();
    action[2]();
  });
}

/** @param {View} view */
function renderToolbar(view) {
  const filter = inputById("filter");
  if (filter.value !== view.filter) filter.value = view.filter;
  byId("to-failure").hidden = !view.run.timeline.failure;
  for (const chip of byId("categories").querySelectorAll("button")) {
    chip.ariaPressed = String(!view.hidden.has(chip.dataset.category ?? ""));
    chip.hidden = chip.dataset.category === "hit" && view.run.hits.length === 0;
  }
}

/**
 * Links to the first of what the faults hit, which may be far from the failure.
 * @param {View} view
 */
function renderHits(view) {
  const hits = view.run.hits, line = byId("hits");
  line.hidden = hits.length === 0;
  if (hits.length === 0) return;
  line.replaceChildren(
    element("span", {class: "muted"}, "fault hit"),
    button({class: "link first", title: hits[0].text}, `${formatTime(hits[0].at)} ${hits[0].text}`, () => view.select(hits[0])),
    ...hits.length > 1 ? [button({class: "link all"}, `list all ${hits.length.toLocaleString("en")}`, () => view.showHits())] : []);
}

/**
 * Counts the events that are listed, and those that only their kind keeps out of the list.
 * @param {View} view
 */
function renderTally(view) {
  const [first, end] = view.range(view.matching), [from, to] = view.range(view.found);
  byId("count").textContent = `${(end - first).toLocaleString("en")} of ${formatCount(view.run.timeline.events.length, "event")}`;
  /** @type {Map<Category, number>} */
  const counts = new Map();
  for (let i = from; i < to; i++) {
    const event = view.found[i];
    if (view.hidden.has(event.category) && event !== view.extra) counts.set(event.category, (counts.get(event.category) ?? 0) + 1);
  }
  byId("unshown").replaceChildren(...counts.size > 0 ? ["hidden:"] : [], ...CATEGORIES.filter(([category]) => counts.has(category)).map(([category, title]) =>
    button({class: "link", title: "Show them"}, `${title} ${counts.get(category)?.toLocaleString("en")}`, () => view.toggle(category))));
}
