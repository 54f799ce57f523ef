// Renders each pool: its placements, or its prizes if there is a list but no result.

import { createElement, paginateItems } from "./dom.js";
import { getPrize, getWaitlistPosition } from "./result.js";
import { formatTransfers } from "./forfeit_messages.js";
import { CATEGORIES } from "./verifier/draw.js";
import {
  CATEGORY_HEADINGS,
  formatCount,
  formatMessage,
  formatOrdinal,
  joinMessages,
} from "./messages.js";

/** @import { DrawResult } from "./result.js" */
/** @import { SearchIndex } from "./search.js" */
/** @import { Category, Placement, PoolDraw } from "./verifier/draw.js" */
/** @import { Pool } from "./verifier/list.js" */
/** @import { Message } from "./messages.js" */

const POOLS_PER_PAGE = 40;
const PLACES_PER_PAGE = 60;

/**
 * Format the ticket number and tier, and the entry's position if its name is not unique.
 * @type {(placement: Placement, searchIndex: SearchIndex) => Message}
 */
export function formatPlacementDetails({ entry, ticketNumber }, { ambiguousEntries }) {
  return joinMessages(
    ticketNumber && [`Ticket ${ticketNumber}`],
    entry.tier && formatMessage`Tier: ${entry.tier}`,
    ambiguousEntries.has(entry) &&
      formatMessage`Entry ${entry.position}, with ${formatCount(entry.tickets, "ticket")}`,
  );
}

/**
 * @param {Category} category
 * @param {Placement} placement
 * @param {DrawResult} result
 * @param {SearchIndex} searchIndex
 */
function createPlacementItem(category, placement, result, searchIndex) {
  const forfeit = result.forfeits.get(placement.entry);
  const details = joinMessages(
    formatPlacementDetails(placement, searchIndex),
    forfeit && formatTransfers(forfeit, searchIndex),
  );
  const description = createElement(
    "div",
    {},
    createElement("bdi", { className: "name" }, placement.entry.name),
    category === "winners" && createElement("bdi", { className: "prize" }, getPrize(placement)),
    createElement("small", {}, details),
  );
  const rank =
    placement.place > placement.entry.pool.k
      ? formatOrdinal(getWaitlistPosition(placement))
      : String(placement.place);
  return createElement("li", {}, createElement("b", {}, rank), description);
}

/**
 * @param {string} id
 * @param {PoolDraw} poolDraw
 * @param {DrawResult} result
 * @param {SearchIndex} searchIndex
 */
function createPlacementLists(id, poolDraw, result, searchIndex) {
  const nodes = CATEGORIES.filter((category) => poolDraw[category].length).flatMap((category) => {
    // A forfeited entry is listed once, with the place that it held at that moment.
    const placements = result.forfeits.has(poolDraw[category][0].entry)
      ? [
          ...new Set(
            poolDraw[category].flatMap(({ entry }) => result.forfeits.get(entry)?.placement ?? []),
          ),
        ]
      : poolDraw[category];
    const { pageItems, pager } = paginateItems(`${id}-${category}`, placements, PLACES_PER_PAGE);
    const items = pageItems.map((placement) =>
      createPlacementItem(category, placement, result, searchIndex),
    );
    const heading =
      category === "winners" ? undefined : createElement("h3", {}, CATEGORY_HEADINGS[category]);
    return [
      heading,
      createElement("ol", { id: `${id}-${category}-items`, className: category }, items),
      pager,
    ];
  });
  return poolDraw.winners.length ? nodes : [createElement("p", {}, "Nobody could win."), ...nodes];
}

/** @type {(id: string, pool: Pool) => (Node | undefined)[]} */
function createPrizeList(id, { k, entries, prizes }) {
  const { pageItems, pager } = paginateItems(
    `${id}-prizes`,
    [...prizes.entries()],
    PLACES_PER_PAGE,
  );
  const items = pageItems.map(([index, prize]) =>
    createElement(
      "li",
      {},
      createElement("b", {}, String(index + 1)),
      createElement("bdi", {}, prize),
    ),
  );
  const summary = formatMessage`${formatCount(k, "place")} among ${formatCount(entries.length, "entry", "entries")}`;
  return [
    createElement("p", {}, summary),
    createElement("ol", { id: `${id}-prizes-items` }, items),
    pager,
  ];
}

/**
 * @param {SearchIndex} searchIndex
 * @param {DrawResult} [result]
 */
export function createPoolSections(searchIndex, result) {
  const { pools } = searchIndex.list;
  const { pageItems, pager } = paginateItems("pools", [...pools.entries()], POOLS_PER_PAGE);
  /** @param {Pool} pool */
  const formatHeading = (pool) =>
    formatMessage`${pool.name || [result ? CATEGORY_HEADINGS.winners : "To be won"]}`;
  const links = pageItems.map(([index, pool]) =>
    createElement("a", { href: `#pool-${index + 1}` }, formatHeading(pool)),
  );
  const sections = pageItems.map(([index, pool]) => {
    const id = `pool-${index + 1}`;
    const content = result
      ? createPlacementLists(id, result.poolDraws[index], result, searchIndex)
      : createPrizeList(id, pool);
    return createElement("section", { id }, createElement("h2", {}, formatHeading(pool)), content);
  });
  return [
    pools.length > 1 &&
      createElement("nav", { id: "pools-items", ariaLabel: "Pools" }, links, pager),
    createElement("div", { className: "pools" }, sections),
  ];
}
