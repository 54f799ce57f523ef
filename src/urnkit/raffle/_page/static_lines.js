// The static HTML that each release writes into a result page, one line at a time. It is what a
// preview or a browser without JavaScript displays. __init__.py generates the current release's.

import { getPrize, getWaitlistPosition } from "./result.js";
import { CATEGORIES } from "./verifier/draw.js";
import { escapeControlCharacters } from "./verifier/schema.js";
import { CATEGORY_HEADINGS, escapeInvisibleCharacters, removeDirectionMarks } from "./messages.js";

/** @import { DrawResult } from "./result.js" */
/** @import { Category, Placement, PoolDraw } from "./verifier/draw.js" */
/** @import { List } from "./verifier/list.js" */

/**
 * @typedef {object} Release
 * @property {(text: string) => string} escapeText
 * @property {(list: List, result: DrawResult, release: Release) => Iterable<string>} generateBody
 * @property {(category: Category, placement: Placement) => number} getRank
 * @property {Record<Category, string>} headings
 * @property {string} prizeTag
 * @property {string} [noticeClass]
 */

/** @param {string} text */
export const escapeHtml = (text) =>
  escapeControlCharacters(text)
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;");

/** @type {(list: List, release: Release) => string} */
export const formatTitleHtml = ({ title }, { escapeText }) => escapeText(title || "Draw result");

/**
 * @param {PoolDraw} poolDraw
 * @param {Release} release
 */
function* generatePoolLines(poolDraw, { escapeText, getRank, headings, prizeTag }) {
  yield `<h2>${escapeText(poolDraw.pool.name || headings.winners)}</h2>`;
  for (const category of CATEGORIES.filter((name) => poolDraw[name].length)) {
    if (category !== "winners") yield `<h3>${headings[category]}</h3>`;
    yield `<ol class="${category}">`;
    for (const placement of poolDraw[category]) {
      const { position, name, tier } = placement.entry;
      const details = [
        placement.ticketNumber && `Ticket ${placement.ticketNumber}`,
        tier && `Tier: ${tier}`,
        `Entry ${position}`,
      ];
      const prize = category === "winners" ? getPrize(placement) : "";
      yield (
        `<li><b>${getRank(category, placement)}</b>` +
        `<div><bdi class="name">${escapeText(name)}</bdi>` +
        `<${prizeTag} class="prize">${escapeText(prize)}</${prizeTag}>` +
        `<small>${escapeText(details.filter(Boolean).join(" · "))}</small></div></li>`
      );
    }
    yield "</ol>";
  }
}

/** @type {Release["generateBody"]} */
function* generateNoscriptBody(list, { seed, poolDraws, forfeits }, release) {
  const escapedSeed = escapeInvisibleCharacters(seed);
  const notices = [
    `Nothing here has been checked. For that, open this file in a browser with scripts, or in the page that the command "urnkit checker" writes.`,
    escapedSeed !== seed &&
      `Note that the seed has spaces or characters that do not show but decide the winners: "${escapedSeed}".`,
    forfeits.size && "The organiser decided the forfeits below, and no page can check the reason.",
  ];
  yield* [
    "<noscript>",
    `<h1>${formatTitleHtml(list, release)}</h1>`,
    `<div class="${release.noticeClass}">${escapeHtml(notices.filter(Boolean).join(" "))}</div>`,
    "</noscript>",
    '<noscript id="scriptless">',
    `<p>Seed<code>${escapeHtml(seed)}</code></p>`,
    `<p>Digest of the list<code>${list.digest}</code></p>`,
  ];
  for (const poolDraw of poolDraws) yield* generatePoolLines(poolDraw, release);
  yield "</noscript>";
}

/** @type {Release["generateBody"]} */
function* generateRelease020Body(list, { seed, poolDraws }, release) {
  yield `<a id="reveal"></a>
<main>
<header>
<h1 id="title">${formatTitleHtml(list, release)}</h1>
<p id="size"></p>
</header>
<div id="verdict" role="status">This browser has not checked the result: that needs scripts to be on.</div>
<dl id="proof">
<div><dt>Seed</dt><dd id="seed">${release.escapeText(seed)}</dd></div>
<div><dt>Digest of the list</dt><dd id="digest">${list.digest}</dd></div>
</dl>
<label id="chooser" hidden>The draw's list and receipt. They stay on this device.
<input id="files" type="file" multiple></label>
<div id="tools" hidden>
<input id="search" type="search" placeholder="Find your name" aria-label="Find your name or ticket number" autocomplete="off">
<button id="present" type="button">Reveal one by one</button>
</div>
<ul id="found" aria-live="polite"></ul>
<div id="places">`;
  for (const poolDraw of poolDraws) {
    yield "<section>";
    yield* generatePoolLines(poolDraw, release);
    yield "</section>";
  }
  yield `</div>
<footer>
<p>Compare the seed and the digest with those that were announced. A draw is fair if its digest was
published first, and its seed came from a later public event.
<span id="copies" hidden>To check it without trusting this page, save the
<a id="save-list" download="list.json">list</a> and the
<a id="save-receipt" download="receipt.json">receipt</a>, and open them in urnkit's own checking page.</span></p>
</footer>
</main>
<dialog id="stage" aria-label="The winners, one by one">
<button id="leave" type="button">Show all</button>
<div id="scene" tabindex="0" aria-live="polite">
<p id="scene-place"></p>
<p id="scene-prize"></p>
<p id="scene-name" dir="auto"></p>
<p id="scene-number"></p>
</div>
<p id="hint">Tap, or press Space</p>
</dialog>`;
}

/** @type {Release} */
const CURRENT_RELEASE = {
  escapeText: (text) => escapeHtml(removeDirectionMarks(text)),
  generateBody: generateNoscriptBody,
  getRank: (category, placement) =>
    category === "waitlist" ? getWaitlistPosition(placement) : placement.place,
  headings: CATEGORY_HEADINGS,
  prizeTag: "bdi",
  noticeClass: "warning",
};

/**
 * The releases, by the SHA-256 of their stylesheet. Any other stylesheet could add or hide text.
 * Before changing a released stylesheet, add its digest here.
 * @type {Map<string, Release>}
 */
export const RELEASES_BY_STYLE_DIGEST = new Map([
  ["CURRENT_STYLE_DIGEST", CURRENT_RELEASE], // `_render_page` substitutes the digest.
  [
    "9052fdbfd5bf8dd031bfe6977e003c9bdc7cde659f41cfc60213a73be49cbda5", // 0.3.0
    { ...CURRENT_RELEASE, escapeText: escapeHtml, noticeClass: "wary" },
  ],
  [
    "fd6281ec53140c974e2a5d1f982aca65d82c0eddac3d237edf5ec35331e1a7cc", // 0.2.0
    {
      escapeText: (text) => escapeHtml(text).replaceAll('"', "&quot;").replaceAll("'", "&#x27;"),
      generateBody: generateRelease020Body,
      getRank: (_, { place }) => place,
      headings: { ...CATEGORY_HEADINGS, skipped: "Skipped", replaced: "Replaced" },
      prizeTag: "span",
    },
  ],
]);
