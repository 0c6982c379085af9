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
  filter.addEventListener("input", () => app.view?.setFilter(filter.value));
  byId("categories").append(...CATEGORIES.map(([category, title]) =>
    button({"data-category": category}, title, () => app.view?.toggle(category))));

  addEventListener("keydown", (press) => {
    const target = /** @type {HTMLElement} */ (press.target);
    // Some layouts type brackets with AltGr, which arrives as Ctrl and Alt together.
    if (press.metaKey || press.ctrlKey !== press.altKey || keys.open) return;
    if (target.matches("input, select")) {
      if (press.key === "Escape" || press.key === "Enter") target.blur();
      return;
    }
    // Arrows scroll a text that has the focus.
    if (press.key.startsWith("Arrow") && target.closest("#detail, #heading")) return;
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
  for (const chip of byId("categories").querySelectorAll("button")) chip.ariaPressed = String(!view.hidden.has(chip.dataset.category ?? ""));
}
