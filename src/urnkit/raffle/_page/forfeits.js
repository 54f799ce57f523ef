// Reconstructs each forfeit: the places that the entry held at that moment, and who got them. Skips
// are applied in draw order, and then the replacements in their recorded order, as in _forfeits.py.

import { bisect } from "./verifier/draw.js";

/** @import { Placement, PoolDraw } from "./verifier/draw.js" */
/** @import { Entry } from "./verifier/list.js" */

/**
 * @typedef {object} Forfeit
 * @property {"skipped" | "replaced"} category
 * @property {Placement} placement The entry's first draw, with the place that it held at the time.
 * @property {{place: number, successor?: Entry}[]} transfers The winning places that it held.
 */

/** @param {Placement[]} placements */
const groupByEntry = (placements) => [...Map.groupBy(placements, ({ entry }) => entry).values()];

/**
 * @param {PoolDraw} poolDraw
 * @param {Entry[]} winners The winners before any replacement.
 * @returns {Forfeit[]}
 */
function reconstructSkips({ pool, skipped }, winners) {
  if (!skipped.length) return [];
  // The draw order by 1-based position. It is exact up to the last winner, which is sufficient.
  const drawOrder = new Map(skipped.map(({ place, entry }) => [place, entry]));
  let position = 1;
  for (const winner of winners) {
    while (drawOrder.has(position)) position++;
    drawOrder.set(position, winner);
  }
  /** @type {number[]} The sorted positions of the entries that have been skipped so far. */
  const removed = [];
  /** @param {number} place */
  const countRemovedBefore = (place) => bisect(removed, (value) => value < place);
  /** @param {number} place */
  const getHolder = (place) =>
    drawOrder.get(place + bisect(removed, (value, index) => value - index <= place));

  return groupByEntry(skipped).map((placements) => {
    const places = placements.map(({ place }) => place - countRemovedBefore(place));
    for (const { place } of placements) removed.splice(countRemovedBefore(place), 0, place);
    return {
      category: "skipped",
      placement: { ...placements[0], place: places[0] },
      transfers: places
        .filter((place) => place <= pool.k)
        .map((place) => ({ place, successor: getHolder(place) })),
    };
  });
}

/**
 * Return one forfeit for each skipped or replaced entry of the pool.
 * @param {PoolDraw} poolDraw
 */
export function reconstructForfeits(poolDraw) {
  const holders = poolDraw.winners.map(({ entry }) => entry);
  /** @type {Forfeit[]} */
  const replacements = [];
  // Undo the replacements from last to first, to recover each place's holder at the time.
  for (const placements of groupByEntry(poolDraw.replaced).reverse()) {
    const transfers = placements.map(({ place }) => ({ place, successor: holders[place - 1] }));
    replacements.push({ category: "replaced", placement: placements[0], transfers });
    for (const { place, entry } of placements) holders[place - 1] = entry;
  }
  return reconstructSkips(poolDraw, holders).concat(replacements.reverse());
}
