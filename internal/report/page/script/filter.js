// Which events a filter chooses. Its terms are words, or phrases in double quotes.

/**
 * Returns the term that chooses a lane.
 * @param {string} name
 */
function asTerm(name) {
  return /\s/.test(name) ? `"${name}"` : name;
}

/**
 * @param {Run} run
 * @param {string} filter
 */
function filterEvents(run, filter) {
  const tests = [...filter.toLowerCase().matchAll(/(-?)(?:"([^"]+)"(?!\S)|(\S+))/g)].filter(([term]) => term !== "-").map(([, not, phrase, word]) => {
    const test = termTest(run, phrase ?? word);
    return not ? (/** @type {RunEvent} */ event) => !test(event) : test;
  });
  return tests.length === 0 ? run.timeline.events : run.timeline.events.filter((event) => tests.every((test) => test(event)));
}

/**
 * A lane's whole name chooses its events, the requests for its object and the rows that mention it,
 * but nothing whose name only begins like it. Any other term may be anywhere in a row.
 * @param {Run} run
 * @param {string} term In lower case.
 * @returns {(event: RunEvent) => boolean}
 */
function termTest(run, term) {
  const lane = run.timeline.lanes.find(({name, alias}) => name.toLowerCase() === term || alias?.toLowerCase() === term);
  if (lane) {
    const mention = new RegExp(`(?<![\\w.-])${lane.name.replace(/[^\w\s]/g, "\\$&")}(?![\\w-]|\\.\\w)`, "i");
    // A word such as "traffic" is too common to count as a mention.
    return (event) => event.lane === lane.name || event.about === lane.name || lane.name.includes("/") && mention.test(event.text);
  }
  // "404" means a status, and not a part of 1.404s.
  const isTime = /^\d+\.\d+s?$/.test(term);
  return (event) => {
    if (`${event.lane} ${event.text} ${event.about ?? ""}`.toLowerCase().includes(term) || isTime && formatTime(event.at).startsWith(term)) return true;
    // A reader sees "role=primary" in "labels[example.com/role]=primary".
    const fields = run.changedFields(event).toLowerCase();
    return fields !== "" && (`${event.text} ${fields}`.includes(term) || fields.replaceAll("]=", "=").includes(term));
  };
}
