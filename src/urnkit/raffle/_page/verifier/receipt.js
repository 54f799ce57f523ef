// Validates a receipt and compares it with the recomputed draw: "The receipt" in
// docs/raffle-format.md.

import { CATEGORIES, drawPools } from "./draw.js";
import {
  assertValid,
  isDeepEqual,
  isString,
  makeArrayValidator,
  makeObjectValidator,
} from "./schema.js";
import { yieldToEventLoop } from "./scheduler.js";
import { computeSha256 } from "./sha256.js";

/** @import { Category, Placement } from "./draw.js" */
/** @import { Validator } from "./schema.js" */
/** @import { List } from "./list.js" */

/**
 * @typedef {object} PlaceRecord A Placement as a receipt serializes it.
 * @property {number} place
 * @property {number} entry
 * @property {string} name
 * @property {string} tickets
 * @property {string} [pool]
 * @property {string} [tier]
 * @property {string} [number]
 */

/**
 * @typedef {object} ReceiptHeader
 * @property {number} version
 * @property {string} digest
 * @property {{title?: unknown}} rules
 * @property {string} seed
 * @property {string} seed_sha256
 * @property {number} waitlist_length
 */

/** @typedef {ReceiptHeader & Record<Category, PlaceRecord[]>} Receipt */
/** @typedef {{category: Category, actual?: PlaceRecord, expected?: PlaceRecord}} PlaceMismatch */

/** @type {Validator} */
const isPlaceRecord = (value) => {
  const { place, entry, name, tickets, ...optionalFields } = value ?? {};
  return (
    [place, entry].every(Number.isInteger) &&
    [name, tickets, ...Object.values(optionalFields)].every(isString)
  );
};

/**
 * @param {any} json
 * @returns {Receipt}
 */
export function parseReceipt(json) {
  const categories = CATEGORIES.filter((category) => json.version > 1 || category !== "replaced");
  const isReceipt = makeObjectValidator({
    format: isString,
    version: Number.isInteger,
    digest: isString,
    rules: (rules) => typeof rules?.per_ticket === "boolean",
    seed: isString,
    seed_sha256: isString,
    waitlist_length: Number.isInteger,
    ...Object.fromEntries(
      categories.map((category) => [category, makeArrayValidator(isPlaceRecord)]),
    ),
  });
  assertValid(isReceipt(json), "has a field that is missing, malformed or unexpected");
  return { replaced: [], ...json };
}

/**
 * @param {List} list
 * @param {Placement} placement
 * @returns {PlaceRecord}
 */
function serializePlacement({ columns }, { place, entry, ticketNumber }) {
  return {
    place,
    entry: entry.position,
    name: entry.name,
    tickets: entry.tickets,
    ...(columns.includes("pool") && { pool: entry.pool.name }),
    ...(columns.includes("tier") && { tier: entry.tier }),
    ...(columns.includes("number") && { number: ticketNumber }),
  };
}

/**
 * Recompute the draw. `receipt` is correct if `mismatchedFields` and `mismatchedPlaces` are empty.
 * @param {List} list
 * @param {Receipt} receipt
 */
export async function verifyReceipt(list, receipt) {
  const poolDraws = await drawPools(list, {
    seed: receipt.seed,
    waitlistLength: receipt.waitlist_length,
    skip: new Set(receipt.skipped.map((record) => record.entry)),
    replace: new Set(receipt.replaced.map((record) => record.entry)),
  });
  /** @type {ReceiptHeader} */
  const expectedHeader = {
    version: list.version,
    digest: list.digest,
    rules: list.rules,
    seed: receipt.seed,
    seed_sha256: await computeSha256(receipt.seed),
    waitlist_length: poolDraws.reduce(
      (maximum, { waitlist }) => Math.max(maximum, waitlist.length),
      0,
    ),
  };
  const fields = /** @type {(keyof ReceiptHeader)[]} */ (Object.keys(expectedHeader));
  const mismatchedFields = fields.filter(
    (field) => !isDeepEqual(expectedHeader[field], receipt[field]),
  );

  /** @type {PlaceMismatch[]} */
  const mismatchedPlaces = [];
  for (const category of CATEGORIES) {
    const placements = poolDraws.flatMap((poolDraw) => poolDraw[category]);
    for (let index = 0; index < Math.max(placements.length, receipt[category].length); index++) {
      await yieldToEventLoop();
      const actual = receipt[category][index];
      const expected = placements[index] && serializePlacement(list, placements[index]);
      if (!isDeepEqual(actual, expected)) mismatchedPlaces.push({ category, actual, expected });
    }
  }
  return { poolDraws, mismatchedFields, mismatchedPlaces };
}
