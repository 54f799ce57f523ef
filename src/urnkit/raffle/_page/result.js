// Indexes a draw for display: the outcomes and the forfeit of each entry.

import { reconstructForfeits } from "./forfeits.js";
import { CATEGORIES } from "./verifier/draw.js";
import { yieldToEventLoop } from "./verifier/scheduler.js";

/** @import { Forfeit } from "./forfeits.js" */
/** @import { Category, Placement, PoolDraw } from "./verifier/draw.js" */
/** @import { Entry } from "./verifier/list.js" */

/** @typedef {[Category, Placement]} Outcome */

/**
 * @typedef {object} DrawResult
 * @property {string} seed
 * @property {boolean} hasReceipt If false, only the winners were drawn, from a typed seed.
 * @property {PoolDraw[]} poolDraws
 * @property {Map<Entry, Outcome[]>} outcomes
 * @property {Map<Entry, Forfeit>} forfeits
 */

/**
 * @param {string} seed
 * @param {PoolDraw[]} poolDraws
 */
export async function buildDrawResult(seed, poolDraws, hasReceipt = true) {
  /** @type {DrawResult} */
  const result = { seed, hasReceipt, poolDraws, outcomes: new Map(), forfeits: new Map() };
  const { outcomes, forfeits } = result;
  for (const poolDraw of poolDraws) {
    for (const category of CATEGORIES) {
      for (const placement of poolDraw[category]) {
        await yieldToEventLoop();
        if (!outcomes.has(placement.entry)) outcomes.set(placement.entry, []);
        outcomes.get(placement.entry)?.push([category, placement]);
      }
    }
    for (const forfeit of reconstructForfeits(poolDraw)) {
      forfeits.set(forfeit.placement.entry, forfeit);
    }
  }
  return result;
}

/** @type {(placement: {place: number, entry: Entry}) => string} */
export const getPrize = ({ place, entry }) => entry.pool.prizes[place - 1] ?? "";

/**
 * Return the 1-based position on the waitlist.
 * @param {Placement} placement
 */
export const getWaitlistPosition = ({ place, entry }) => place - entry.pool.k;
