// The application state, from which the whole page is rendered. Only `updateState` replaces it.

/** @import { SelectedFile } from "./files.js" */
/** @import { DrawResult } from "./result.js" */
/** @import { SearchIndex } from "./search.js" */
/** @import { List } from "./verifier/list.js" */
/** @import { Message } from "./messages.js" */

/**
 * @typedef {"idle" | "checking" | "error" | "conflict" | "receipt-only" | "list-only" | "mismatch"
 *   | "verified"} Status
 */

/**
 * @typedef {object} Report The outcome of checking some files. It is immutable and includes the
 *   files, so a verdict is never displayed with the names of other files.
 * @property {Status} status
 * @property {SelectedFile[]} files Every file that the user has selected and not removed.
 * @property {Message[]} [messages]
 * @property {Message[]} [unusedFileMessages] One for each file that holds no list or receipt.
 * @property {List} [list]
 * @property {SearchIndex} [searchIndex]
 * @property {DrawResult} [result]
 * @property {string} [receiptText]
 */

/**
 * @typedef {object} State
 * @property {"result" | "checker"} pageType
 * @property {Report} report
 * @property {string} postedSeed
 * @property {string} postedDigest
 * @property {string} query
 * @property {boolean} isBrowsing Whether an empty query matches every entry.
 * @property {Record<string, number>} pageIndices The 0-based page of each paginated list, by ID.
 * @property {boolean} isPrinting
 * @property {number | null} slideIndex The current slide of the reveal, or null outside a reveal.
 * @property {boolean} isConfirmingExit Whether the dialog that confirms ending the reveal is open.
 * @property {{step: number, time: number}} lastSlideInput The last input that the reveal accepted.
 */

/** The initial search and pagination, which are restored when the selected files change. */
export const INITIAL_VIEW_STATE = {
  query: "",
  isBrowsing: false,
  pageIndices: {},
};

/** @type {Readonly<State>} */
export let state = {
  pageType: "checker",
  report: { status: "idle", files: [] },
  postedSeed: "",
  postedDigest: "",
  ...INITIAL_VIEW_STATE,
  isPrinting: false,
  slideIndex: null,
  isConfirmingExit: false,
  lastSlideInput: { step: 0, time: 0 },
};

export const stateEvents = new EventTarget();

/** @param {Partial<State>} changes */
export function updateState(changes) {
  state = { ...state, ...changes };
  stateEvents.dispatchEvent(new Event("change"));
}

/**
 * Display `pendingReport` until `computeReport` resolves. The computed report is discarded as stale
 * if another report has been set by then.
 * @param {Report} pendingReport
 * @param {() => Promise<Report>} computeReport
 */
export async function loadReport(pendingReport, computeReport) {
  updateState({ report: pendingReport });
  const report = await computeReport();
  if (state.report === pendingReport) updateState({ report });
}
