// The reveal is a slideshow with two slides per winner: the prize, then the prize and the name.
// Each pool's winners appear in reverse order of place. Only the current slide is displayed.

import { createElement, getElement, setChildren } from "./dom.js";
import { formatEntryName } from "./forfeit_messages.js";
import { formatPlacementDetails } from "./pools.js";
import { getPrize } from "./result.js";
import { computeVerdict } from "./verdict.js";
import { formatMessage, joinMessages } from "./messages.js";

/** @import { Report, State } from "./state.js" */

/** @param {Report} report */
function getRevealOrder({ status, result }) {
  return result && status === "verified"
    ? result.poolDraws.flatMap(({ winners }) => winners.toReversed())
    : [];
}

/**
 * The last slide follows the last winner, and displays the verdict.
 * @param {Report} report
 */
export const getLastSlideIndex = (report) => 2 * getRevealOrder(report).length;

/**
 * @param {State} state
 * @param {number} slideIndex
 */
function getSlideContent(state, slideIndex) {
  const { result, searchIndex } = state.report;
  const winner = getRevealOrder(state.report)[Math.floor(slideIndex / 2)];
  if (!winner || !result || !searchIndex) return { prize: [computeVerdict(state).headline] };
  const { pool, name } = winner.entry;
  const place = joinMessages(pool.name, pool.k > 1 && [`Place ${winner.place}`]);
  const prize = formatMessage`${getPrize(winner)}`;
  if (slideIndex % 2 === 0) return { place, prize, name: ["?"], details: [] };
  const forfeit = [...result.forfeits.values()].findLast(
    ({ placement, transfers }) =>
      placement.entry.pool === pool &&
      transfers.some((transfer) => transfer.place === winner.place),
  );
  const forfeitNotice =
    forfeit &&
    formatMessage`The organiser ${[forfeit.category]} ${formatEntryName(forfeit.placement.entry, searchIndex)}`;
  return {
    place,
    prize,
    name: formatMessage`${name}`,
    details: joinMessages(formatPlacementDetails(winner, searchIndex), forfeitNotice),
  };
}

/** Reduce the font scale until the slide does not overflow. Words break only at small scales. */
function fitSlide() {
  const slide = getElement("slide");
  for (let scale = 1; scale > 0.02; scale *= 0.9) {
    slide.style.setProperty("--scale", String(scale));
    slide.classList.toggle("break-words", scale < 0.4);
    if (slide.scrollHeight <= slide.clientHeight && slide.scrollWidth <= slide.clientWidth) return;
  }
}

/** @param {State} state */
export function renderReveal(state) {
  const { slideIndex, isConfirmingExit, report } = state;
  getElement("slideshow").hidden = slideIndex === null;
  if (slideIndex === null) return;
  const lastIndex = getLastSlideIndex(report);
  const fields = Object.entries(getSlideContent(state, slideIndex));
  setChildren(
    getElement("slide"),
    fields.map(([field, message]) => createElement("p", { id: `slide-${field}` }, message)),
  );
  setChildren(getElement("slide-hint"), slideIndex < 2 && lastIndex > 0 && "Tap, or press Space");
  setChildren(
    getElement("end-reveal"),
    lastIndex > 0 && slideIndex >= lastIndex ? "Show all" : "End the reveal…",
  );
  getElement("exit-dialog").hidden = !isConfirmingExit;
  fitSlide();
  getElement(isConfirmingExit ? "cancel-exit" : "slide").focus();
}
