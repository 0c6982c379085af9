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
    this.address = new Address();
  }

  /** Shows what the address names: by default the first item, which is the worst. */
  async navigate() {
    this.address.discard();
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
      showHeading(undefined);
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
    if (run && run.timeline.events.length > 0) this.view = new View(run, new URLSearchParams(query), (zoomed) => this.viewChanged(zoomed));
    else if (run) absence.textContent = "Nothing happened in this run.";
    this.render();
    main.ariaBusy = "false";
  }

  viewChanged(zoomed = false) {
    this.render();
    const query = this.view?.query();
    if (this.open) this.address.set("#" + encodeURIComponent(this.open.item.id) + (query ? "?" + query : ""), zoomed);
  }

  render() {
    byId("timeline").hidden = !this.view;
    this.detail.render(this.view);
    if (!this.view) return;
    // The lines of text come first, since the chart and the list share the room that they leave.
    renderToolbar(this.view);
    renderTally(this.view);
    if (this.view !== this.chart.view) renderHits(this.view);
    this.events.resize(this.view);
    this.chart.render(this.view);
    this.events.render(this.view, this.open?.item.status === "found");
  }
}

/** Runs once every script has been defined. */
function start() {
  const app = new App(JSON.parse(byId("report").textContent ?? ""));
  bindControls(app);
  addEventListener("hashchange", () => app.navigate());
  byId("items").addEventListener("click", () => app.address.flush());
  addEventListener("resize", () => app.render());
  app.navigate();
}
