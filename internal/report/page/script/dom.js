// Making and finding elements. Strings only ever become text nodes.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...(Node | string | false | undefined)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children) if (child) made.append(child);
  return made;
}

/**
 * @param {Record<string, string>} attributes
 * @param {string} text
 * @param {() => void} action
 */
function button(attributes, text, action) {
  const made = element("button", attributes, text);
  made.addEventListener("click", action);
  return made;
}

/** @param {string} id */
function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no element ${id}`);
  return found;
}

/** @param {string} id */
function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * Centres a row of a scrolling element, unless it is in sight already.
 * @param {HTMLElement} scroller
 * @param {number} top
 * @param {number} height
 */
function scrollIntoSight(scroller, top, height) {
  if (top < scroller.scrollTop || top + height > scroller.scrollTop + scroller.clientHeight) {
    scroller.scrollTop = top - (scroller.clientHeight - height) / 2;
  }
}
