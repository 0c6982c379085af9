// The data that the page embeds. These mirror the Go types of packages page and
// timeline. Times are in microseconds since the run's first entry.

/**
 * @typedef {object} Page
 * @property {string} totals
 * @property {string[]} [errors]
 * @property {string[]} [notes]
 * @property {{status: Item["status"], title: string}[]} sections
 * @property {Item[]} items
 *
 * @typedef {object} Item
 * @property {string} id
 * @property {"found" | "fail" | "invalid" | "inconclusive" | "unrepeated" | "pass"} status
 * @property {string} name
 * @property {string} [description]
 * @property {string} [summary]
 * @property {number} [warnings]
 * @property {string} [took]
 * @property {string[]} [facts]
 * @property {string} [text]
 * @property {string} [replay]
 * @property {{service: string, acknowledged: number, lost: number, unchecked?: boolean, outageSeconds: number}[]} [traffic]
 * @property {string} [absence]
 *
 * @typedef {object} Timeline
 * @property {number} end
 * @property {{at: number, event: number}} [failure]
 * @property {{title: string, spans: Span[]}[]} tracks
 * @property {Lane[]} lanes
 * @property {RunEvent[]} events
 * @property {{at?: number[], took?: number[], failed?: boolean[], outages?: Span[]}} traffic
 * @property {{source: string, at: number[], text: string[]}[]} logs
 *
 * @typedef {object} Span
 * @property {number} from
 * @property {number} to
 * @property {"step" | "failed" | "fault" | "holder" | "up" | "down" | "plain"} tone
 * @property {string} [label]
 * @property {number} [row]
 * @property {number} event
 *
 * @typedef {object} Lane
 * @property {string} name
 * @property {string} [alias]
 * @property {string} group
 * @property {Span[]} [spans]
 *
 * @typedef {"hit" | "change" | "write" | "read" | "routine" | "scenario" | "process" | "client"} Category
 *
 * @typedef {object} RunEvent
 * @property {number} seq
 * @property {number} at
 * @property {string} lane
 * @property {Category} category
 * @property {string} text
 * @property {string} [about]
 * @property {boolean} [bad]
 * @property {string} [place]
 * @property {number} [took]
 * @property {Version} [change]
 * @property {{name: string, inference?: string, event?: number}} [writer]
 * @property {number} [cause]
 * @property {number} [effect]
 *
 * @typedef {object} Version
 * @property {"existing" | "created" | "updated" | "deleted"} type
 * @property {number} revision
 * @property {number} object
 * @property {boolean} [first]
 */

/** @typedef {null | boolean | number | string | JsonList | JsonObject} Json */
/** @typedef {Json[]} JsonList */
/** @typedef {{[key: string]: Json | undefined}} JsonObject */
