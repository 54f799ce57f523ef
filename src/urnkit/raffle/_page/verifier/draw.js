// Computes each pool's places from a list and a seed: "The draw" in docs/raffle-format.md.
//
// This is weighted sampling without replacement on a sum tree of integer weights, with SHA-256 in
// counter mode as the generator. A tier of n entries takes O(n) to build and O(log n) per draw.

import { assertValid } from "./schema.js";
import { MAX_PLACE_COUNT } from "./list.js";
import { yieldToEventLoop } from "./scheduler.js";
import { computeSha256 } from "./sha256.js";

/** @import { Entry, List, Pool, TicketRange } from "./list.js" */

/** @typedef {{place: number, entry: Entry, ticketNumber: string}} Placement */
/** @typedef {"winners" | "waitlist" | "skipped" | "replaced"} Category */
/** @typedef {{pool: Pool} & Record<Category, Placement[]>} PoolDraw */

/**
 * @typedef {object} DrawOptions The inputs that the organiser chooses.
 * @property {string} seed
 * @property {number} waitlistLength
 * @property {Set<number>} skip The positions of the skipped entries.
 * @property {Set<number>} replace The positions of the replaced entries, in order of replacement.
 */

/** @type {Category[]} */
export const CATEGORIES = ["winners", "waitlist", "skipped", "replaced"];
const MAX_DISCARD_COUNT = 100_000;
const HASH_RANGE = 2n ** 256n;

/**
 * Return the length of the prefix of `items` that satisfies `predicate`, by binary search.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item, index: number) => boolean} predicate
 */
export function bisect(items, predicate) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (predicate(items[middle], middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * Return the number of the entry's undrawn ticket of the given rank, and record it as drawn.
 * @param {TicketRange[]} ranges
 * @param {bigint[]} drawnIndices The sorted indices of drawn tickets among all tickets in `ranges`.
 * @param {bigint} rank The 0-based rank among the undrawn tickets.
 */
function drawTicketNumber(ranges, drawnIndices, rank) {
  const precedingCount = bisect(drawnIndices, (drawnIndex, i) => drawnIndex - BigInt(i) <= rank);
  let offset = rank + BigInt(precedingCount);
  drawnIndices.splice(precedingCount, 0, offset);
  for (const { first, last, width } of ranges) {
    if (first + offset <= last) return String(first + offset).padStart(width, "0");
    offset -= last - first + 1n;
  }
  throw new RangeError(`rank must be less than the number of undrawn tickets, got ${rank}`);
}

/**
 * Node n has the children 2n and 2n + 1. A leaf is a ticket count times 10 ** `decimalCount`.
 * @param {Entry[]} entries
 * @param {number} decimalCount
 */
async function buildSumTree(entries, decimalCount) {
  let leafCount = 1;
  while (leafCount < entries.length) leafCount *= 2;
  /** @type {bigint[]} */
  const sums = new Array(2 * leafCount).fill(0n);
  for (const [index, { tickets }] of entries.entries()) {
    await yieldToEventLoop();
    const [integerPart, fractionalPart = ""] = tickets.split(".");
    sums[leafCount + index] = BigInt(integerPart + fractionalPart.padEnd(decimalCount, "0"));
  }
  for (let node = leafCount - 1; node; node--) sums[node] = sums[2 * node] + sums[2 * node + 1];
  return { sums, leafCount };
}

/**
 * @param {List} list
 * @param {Pool} pool
 * @param {string} seed
 */
async function* generateDrawOrder(list, pool, seed) {
  const prefix = list.version === 1 ? "urnkit-draw-1" : `urnkit-draw-2:${pool.key}`;
  const decimalCount = pool.entries.reduce(
    (maximum, { tickets }) => Math.max(maximum, tickets.split(".")[1]?.length ?? 0),
    0,
  );
  let counter = 0;
  for (const tierEntries of Map.groupBy(pool.entries, (entry) => entry.tier).values()) {
    const { sums, leafCount } = await buildSumTree(tierEntries, decimalCount);
    /** @type {bigint[][]} */
    const drawnTickets = [];
    while (sums[1]) {
      const variate = BigInt(`0x${await computeSha256(`${prefix}:${counter++}:${seed}`)}`);
      if (variate >= HASH_RANGE - (HASH_RANGE % sums[1])) continue; // Avoids modulo bias.
      let target = variate % sums[1];
      let node = 1;
      while (node < leafCount) {
        node *= 2;
        if (target >= sums[node]) target -= sums[node++];
      }
      const index = node - leafCount;
      const entry = tierEntries[index];
      const removedWeight = list.perTicket ? 1n : sums[node];
      for (; node; node >>= 1) sums[node] -= removedWeight;
      const ticketNumber =
        entry.rangesText && drawTicketNumber(entry.ranges, (drawnTickets[index] ??= []), target);
      yield { entry, ticketNumber };
    }
  }
}

/**
 * @param {List} list
 * @param {Pool} pool
 * @param {DrawOptions} options
 * @returns {Promise<PoolDraw>}
 */
async function drawPool(list, pool, { seed, waitlistLength, skip, replace }) {
  const drawOrder = generateDrawOrder(list, pool, seed);
  /** @type {Placement[]} */
  const skipped = [];
  /** @type {Placement[]} */
  const replaced = [];
  const replacedEntries = new Set();
  let drawCount = 0;
  let discardCount = 0;

  /** @type {(firstPlace: number, placeCount: number) => Promise<Placement[]>} */
  async function fillPlaces(firstPlace, placeCount) {
    const placements = [];
    while (placements.length < placeCount) {
      const { value: draw } = await drawOrder.next();
      if (!draw) break;
      drawCount++;
      const isSkipped = skip.has(draw.entry.position);
      if (isSkipped) skipped.push({ place: drawCount, ...draw });
      if (isSkipped || replacedEntries.has(draw.entry)) discardCount++;
      else placements.push({ place: firstPlace + placements.length, ...draw });
      assertValid(
        discardCount <= MAX_DISCARD_COUNT && placements.length <= MAX_PLACE_COUNT,
        "asks for too many places",
      );
    }
    return placements;
  }

  const winners = await fillPlaces(1, pool.k);
  assertValid(
    winners.length === pool.k || list.columns.includes("pool"),
    "leaves too few entries to fill the winning places",
  );
  for (const position of replace) {
    await yieldToEventLoop();
    for (const forfeit of winners.filter((winner) => winner.entry.position === position)) {
      replacedEntries.add(forfeit.entry);
      replaced.push(forfeit);
      [winners[forfeit.place - 1]] = await fillPlaces(forfeit.place, 1);
      assertValid(winners[forfeit.place - 1], "leaves nobody to take a forfeited place");
    }
  }
  const waitlist = await fillPlaces(pool.k + 1, waitlistLength);
  return { pool, winners, waitlist, skipped, replaced };
}

/**
 * @param {List} list
 * @param {DrawOptions} options
 */
export async function drawPools(list, options) {
  const poolDraws = [];
  let placeCount = 0;
  for (const pool of list.pools) {
    const poolDraw = await drawPool(list, pool, options);
    placeCount += poolDraw.winners.length + poolDraw.waitlist.length;
    assertValid(placeCount <= MAX_PLACE_COUNT, "asks for too many places");
    poolDraws.push(poolDraw);
  }
  return poolDraws;
}
