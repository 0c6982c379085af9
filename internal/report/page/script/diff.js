// How two versions of an object differ, field by field.

/** @typedef {{path: string, before: Json | undefined, after: Json | undefined}} Difference */

/**
 * @param {Json | undefined} value
 * @returns {value is JsonObject}
 */
function isMap(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * @param {Json | undefined} before
 * @param {Json | undefined} after
 * @param {string} path
 * @returns {Difference[]}
 */
function differences(before, after, path = "") {
  if (before === after || path === "metadata.managedFields") return [];
  if (isMap(before) && isMap(after)) {
    return compareMembers(new Map(Object.entries(before)), new Map(Object.entries(after)), (key) =>
      /^[\w-]+$/.test(key) ? (path ? `${path}.${key}` : key) : `${path}[${key}]`);
  }
  if (Array.isArray(before) && Array.isArray(after)) {
    // Conditions, containers and their like are matched by name, so that one insertion is one difference.
    const key = ["type", "name", "ip"].find((key) => identifies(key, before) && identifies(key, after));
    /** @param {Json[]} list */
    const members = (list) => new Map(list.map((member, i) => [String(key && isMap(member) ? member[key] : i), member]));
    return compareMembers(members(before), members(after), (name) => `${path}[${name}]`);
  }
  return [{path, before, after}];
}

/**
 * @param {Map<string, Json | undefined>} before
 * @param {Map<string, Json | undefined>} after
 * @param {(key: string) => string} pathOf
 */
function compareMembers(before, after, pathOf) {
  const keys = new Set([...before.keys(), ...after.keys()]);
  return [...keys].flatMap((key) => differences(before.get(key), after.get(key), pathOf(key)));
}

/**
 * @param {string} key
 * @param {Json[]} list
 */
function identifies(key, list) {
  const names = list.map((member) => isMap(member) ? member[key] : undefined);
  return names.every((name) => typeof name === "string") && new Set(names).size === list.length;
}

/**
 * Puts differences on one line, with bookkeeping last.
 * @param {Difference[]} found
 */
function summarise(found) {
  /** @param {Difference} difference */
  const dull = ({path}) => Number(/(time|timestamp|generation|resourceVersion)]?$/i.test(path));
  return found.toSorted((a, b) => dull(a) - dull(b)).slice(0, 8).map(({path, after}) => {
    if (after === undefined) return `${path} removed`;
    return typeof after === "object" && after !== null ? path : `${path}=${String(after).slice(0, 60)}`;
  }).join(", ");
}

/**
 * Writes a value the way that Kubernetes users read it.
 * @param {Json | undefined} value
 * @returns {string}
 */
function toYaml(value) {
  /** @param {Json | undefined} member */
  const isBlock = (member) => typeof member === "object" && member !== null && Object.keys(member).length > 0;
  /** @param {Json | undefined} member */
  const nested = (member) => toYaml(member).replaceAll("\n", "\n  ");
  if (typeof value === "string") {
    if (value.includes("\n")) return "|\n" + value.trimEnd();
    return /^[a-z/][\w./@-]*$/i.test(value) && !/^(true|false|null)$/i.test(value) ? value : JSON.stringify(value);
  }
  if (!isBlock(value)) return JSON.stringify(value);
  if (Array.isArray(value)) return value.map((member) => "- " + nested(member)).join("\n");
  return Object.entries(/** @type {JsonObject} */ (value))
    .filter(([key]) => key !== "managedFields")
    .map(([key, member]) => key + (isBlock(member) ? ":\n  " : ": ") + nested(member))
    .join("\n");
}
