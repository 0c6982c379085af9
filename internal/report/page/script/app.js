// Ties the parts together: the address names an item and a view of it.

class App {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.items = new ItemList(page);
    this.chart = new Chart();
    this.events = new EventList();
    this.detail = new Detail();
    /** @type {{item: Item, run?: Promise<Run>} | undefined} */
    this.open = undefined;
    /** @type {View | undefined} */
    this.view = undefined;
    this.addressTimer = 0;
  }

  /** Shows what the address names: by default the first item, which is the worst. */
  async navigate() {
    clearTimeout(this.addressTimer);
    const [name, query] = location.hash.slice(1).split(/\?(.*)/);
    const wanted = new URLSearchParams("name=" + name.replace(/[+&]/g, encodeURIComponent)).get("name");
    const items = this.page.items, absence = byId("absence"), main = byId("main");
    const item = wanted ? items.find(({id}) => id === wanted) ?? items.find(({name}) => name === wanted) : items[0];
    if (item !== this.open?.item || !item) {
      this.open = item && {item, run: item.absence ? undefined : Run.load(items.indexOf(item))};
      this.view = undefined;
      this.render();
    }
    const open = this.open;
    if (!open) {
      byId("heading").replaceChildren();
      absence.textContent = wanted ? `This report has no run called ${wanted}.` : "Nothing ran.";
      main.ariaBusy = "false";
      return;
    }
    this.items.mark(open.item);
    showHeading(open.item);
    absence.textContent = open.item.absence ?? "";
    main.ariaBusy = "true";
    const run = await open.run?.catch((error) => {
      absence.textContent = `This run's timeline cannot be unpacked: ${error}`;
    });
    if (open !== this.open) return;
    if (run && run.timeline.events.length > 0) this.view = new View(run, new URLSearchParams(query), () => this.viewChanged());
    else if (run) absence.textContent = "Nothing happened in this run.";
    this.render();
    main.ariaBusy = "false";
  }

  viewChanged() {
    this.render();
    // Browsers limit how often the address may be replaced.
    clearTimeout(this.addressTimer);
    this.addressTimer = setTimeout(() => {
      const query = this.view?.query();
      if (this.open) history.replaceState(null, "", "#" + encodeURIComponent(this.open.item.id) + (query ? "?" + query : ""));
    }, 100);
  }

  render() {
    byId("timeline").hidden = !this.view;
    this.detail.render(this.view);
    if (!this.view) return;
    renderToolbar(this.view);
    this.chart.render(this.view);
    this.events.render(this.view);
  }
}

/** Runs once every script has been defined. */
function start() {
  const app = new App(JSON.parse(byId("report").textContent ?? ""));
  bindControls(app);
  addEventListener("hashchange", () => app.navigate());
  addEventListener("resize", () => app.render());
  app.navigate();
}
