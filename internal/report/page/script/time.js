// Wording counts, and wording and searching times, which are in microseconds.

/**
 * @param {number} count
 * @param {string} noun
 */
function formatCount(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} at */
function formatTime(at) {
  return (at / 1e6).toFixed(3) + "s";
}

/** @param {number} length */
function formatDuration(length) {
  if (length >= 1e6) return Number((length / 1e6).toPrecision(3)) + "s";
  if (length >= 1e3) return Number((length / 1e3).toPrecision(3)) + "ms";
  return Math.round(length) + "µs";
}

/**
 * Returns the index of the first element that has reached a point, or the list's length.
 * @template T
 * @param {readonly T[]} sorted
 * @param {(element: T) => boolean} reached
 */
function firstIndex(sorted, reached) {
  let low = 0, high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (reached(sorted[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}
