// Renders the page from the state.

import {
  createElement,
  getElement,
  getInput,
  paginateItems,
  renderIfChanged,
  setChildren,
} from "./dom.js";
import { formatForfeit } from "./forfeit_messages.js";
import { createSearchResults } from "./search_results.js";
import { createPoolSections } from "./pools.js";
import { renderReveal } from "./reveal.js";
import { comparePostedValues, computeVerdict } from "./verdict.js";
import { escapeInvisibleCharacters, formatCount, formatMessage, joinMessages } from "./messages.js";

/** @import { State } from "./state.js" */
/** @import { List } from "./verifier/list.js" */

const FORFEITS_PER_PAGE = 5;

/** @param {List} list */
function formatRules({ entries, pools, perTicket, tiers }) {
  const hasMultiplePools = pools.length > 1;
  const winLimit = hasMultiplePools ? "One win a person in each" : "One win a person";
  return joinMessages(
    formatCount(entries.length, "entry", "entries"),
    hasMultiplePools && formatCount(pools.length, "pool"),
    [perTicket ? "Every ticket can win" : winLimit],
    tiers.length > 0 &&
      formatMessage`Tiers, earliest first: ${tiers.map((tier) => tier || "none").join(", ")}`,
  );
}

/** @param {State} state */
function renderHeader({ pageType, report: { status, list, files }, postedSeed, postedDigest }) {
  const defaultTitle = pageType === "result" ? "Draw result" : "Check a draw";
  setChildren(getElement("title"), formatMessage`${list?.title || [defaultTitle]}`);
  document.title = getElement("title").textContent;
  setChildren(getElement("rules"), list && formatRules(list));
  getElement("file-picker").hidden = pageType === "result";
  getElement("file-help").hidden = status !== "idle";
  getElement("clear-all").hidden = !files.length && !postedSeed && !postedDigest;
  renderIfChanged("selected-files", [files], () =>
    files.map(({ name }, index) =>
      createElement(
        "li",
        {},
        createElement("bdi", {}, name),
        createElement("button", { value: String(index), ariaLabel: `Remove ${name}` }, "Remove"),
      ),
    ),
  );
}

/** @param {State} state */
function renderVerdict(state) {
  const { report, pageIndices, isPrinting } = state;
  const { headline, lines } = computeVerdict(state);
  // A screen reader announces every render of this live region, so avoid one per keystroke.
  const dependencies = [
    report,
    JSON.stringify([headline, lines]),
    pageIndices.forfeits,
    isPrinting,
  ];
  renderIfChanged("verdict", dependencies, () => {
    if (!headline) return [];
    const summary = [
      createElement("strong", {}, headline),
      ...lines.map((line) => createElement("p", {}, line)),
    ];
    const { result, searchIndex } = report;
    if (!result || !searchIndex) return summary;
    const { pageItems, pager } = paginateItems(
      "forfeits",
      [...result.forfeits.values()],
      FORFEITS_PER_PAGE,
    );
    const items = pageItems.map((forfeit) =>
      createElement("li", {}, formatForfeit(forfeit, searchIndex)),
    );
    return [summary, createElement("ul", { id: "forfeits-items" }, items), pager];
  });
}

/** @param {State} state */
function renderSeedAndDigest(state) {
  const { status, list, result } = state.report;
  getElement("seed-and-digest").hidden = state.pageType === "result" && !list;
  const comparison = comparePostedValues(state);
  setChildren(getElement("seed"), result && escapeInvisibleCharacters(result.seed));
  setChildren(getElement("digest"), list?.digest);
  getInput("posted-seed").placeholder =
    status === "list-only" ? "Type the seed to see who wins" : "Paste the posted seed to compare";
  for (const [field, fieldComparison] of Object.entries(comparison)) {
    const element = getElement(`${field}-match`);
    element.className = fieldComparison?.outcome ?? "";
    setChildren(element, fieldComparison?.message);
  }
}

/** @param {State} state */
function renderControls({ pageType, report, postedSeed, postedDigest, query, isBrowsing }) {
  const { status, list } = report;
  const inputValues = { "posted-seed": postedSeed, "posted-digest": postedDigest, search: query };
  for (const [id, value] of Object.entries(inputValues)) {
    if (getInput(id).value !== value) getInput(id).value = value;
  }
  const hasTicketNumbers = list?.columns.includes("number");
  getInput("search").placeholder = hasTicketNumbers ? "Find your name or ticket" : "Find your name";
  getElement("browse").ariaExpanded = String(isBrowsing);
  getElement("start-reveal").hidden = status !== "verified";
  getElement("verification-help").hidden = pageType !== "result";
  getElement("downloads").hidden = !list;
}

/** @param {State} state */
export function renderPage(state) {
  const { report, query, isBrowsing, pageIndices, isPrinting, slideIndex } = state;
  const { searchIndex, result } = report;
  renderHeader(state);
  getElement("main").hidden = slideIndex !== null;
  getElement("verdict").className = computeVerdict(state).severity;
  renderReveal(state);
  if (slideIndex !== null) return;

  getElement("draw-details").hidden = !searchIndex;
  renderVerdict(state);
  renderSeedAndDigest(state);
  renderControls(state);
  renderIfChanged("matches", [report, query, isBrowsing, pageIndices.matches, isPrinting], () =>
    searchIndex && (query.trim() || isBrowsing)
      ? createSearchResults(query, searchIndex, result)
      : [],
  );
  const poolPageIndices = JSON.stringify({
    ...pageIndices,
    matches: undefined,
    forfeits: undefined,
  });
  renderIfChanged("places", [report, poolPageIndices, isPrinting], () =>
    searchIndex ? createPoolSections(searchIndex, result) : [],
  );
}
