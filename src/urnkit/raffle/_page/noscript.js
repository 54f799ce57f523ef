// Checks what a result page displays without JavaScript. Its HTML must be exactly the lines that a
// release writes for the verified result, separated only by markup that displays nothing.

import { RELEASES_BY_STYLE_DIGEST, escapeHtml, formatTitleHtml } from "./static_lines.js";
import { yieldToEventLoop } from "./verifier/scheduler.js";
import { computeSha256 } from "./verifier/sha256.js";

/** @import { DrawResult } from "./result.js" */
/** @import { List } from "./verifier/list.js" */

// These patterns are part of a script element, so they spell a comment's opening as "<!-{2}".
const INVISIBLE_MARKUP_PATTERN = new RegExp(
  [
    /[ \t\n]+/,
    /<!doctype html>|<html lang="en">|<\/?head>|<\/body>|<\/html>/,
    /<!-{2}[^<>]*-->/,
    /<meta (?:charset="utf-8"|name="[\w-]+" content="[^"<>]*")>/,
    /<meta http-equiv="Content-Type" content="text\/html; charset=utf-8">/,
    /<meta http-equiv="Content-Security-Policy" content="[^"<>]*">/,
    /<link rel="icon" href="data:,">/,
    /<script(?: id="(?:list|receipt)"| (?:async|defer|crossorigin|integrity|nonce|src|type|data-[\w-]+)(?:="[^"<>]*"|='[^'<>]*')?)*>[^<]*(?:<(?!\/script|!-{2})[^<]*)*<\/script>/,
    /<p id="loading"><strong>Checking…<\/strong> If this stays, save the page and open the file in an up-to-date browser\.<\/p>/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "iy",
);
// A copy that a browser saved has the rendered layout after <body>, in a hidden element.
const BODY_START_PATTERN =
  /<body(?: data-page="(?:result|reveal)")?>(<urnkit-app hidden="">[^<]*(?:<\/?(?:a|b|bdi|button|code|div|footer|h[1-3]|input|label|li|main|nav|[ou]l|p|section|small|span|strong)[ >][^<]*)*<\/urnkit-app>)?/y;

/**
 * Return whether `html` parses as one element, which neither ends early nor affects what follows.
 * @param {string} html
 */
function isSelfContained(html) {
  const { childNodes } = new DOMParser().parseFromString(`${html}.`, "text/html").body;
  return childNodes.length === 2 && childNodes[1].nodeValue === ".";
}

/**
 * @param {string} source The HTML of a result page.
 * @param {List} list
 * @param {DrawResult} result
 */
export async function isNoscriptConsistent(source, list, result) {
  const html = source.replaceAll("\r\n", "\n").replaceAll("&nbsp;", "\xa0");
  const [styleElement, stylesheet] = /<style>([^]*?)<\/style>/.exec(html) ?? ["", ""];
  const release = RELEASES_BY_STYLE_DIGEST.get(await computeSha256(stylesheet));
  if (!release) return false;

  let offset = 0;
  /** @param {RegExp} pattern A sticky pattern. */
  function consumeMatch(pattern) {
    pattern.lastIndex = offset;
    const match = pattern.exec(html);
    if (match) offset = pattern.lastIndex;
    return match;
  }
  function skipInvisibleMarkup() {
    while (consumeMatch(INVISIBLE_MARKUP_PATTERN));
  }
  /** @param {string} line */
  function consumeLine(line) {
    if (!html.startsWith(line, offset)) return false;
    offset += line.length;
    skipInvisibleMarkup();
    return true;
  }

  skipInvisibleMarkup();
  if (![`<title>${formatTitleHtml(list, release)}</title>`, styleElement].every(consumeLine)) {
    return false;
  }
  const [bodyStart, savedLayout] = consumeMatch(BODY_START_PATTERN) ?? [];
  if (!bodyStart || (savedLayout && !isSelfContained(savedLayout))) return false;
  skipInvisibleMarkup();
  for (const line of release.generateBody(list, result, release)) {
    await yieldToEventLoop();
    if (!consumeLine(line)) return false;
  }
  return offset === html.length;
}

/**
 * Return the current page's static HTML, before the layout replaces it. Scripts and empty elements
 * are omitted, because web hosts and browser extensions add them to unedited pages.
 */
export function serializeStaticHtml() {
  const imageSelector = "img, svg, input";
  const nodes = [
    ...document.head.querySelectorAll("title, title + style, noscript"),
    document.createElement("body"),
    ...document.body.childNodes,
  ];
  const htmlParts = nodes.map((node) => {
    if (node instanceof HTMLBodyElement) return "<body>";
    if (node instanceof Text) return escapeHtml(node.data.trim());
    if (!(node instanceof Element) || node.matches("script, urnkit-app")) return "";
    const hasImage = node.matches(imageSelector) || node.querySelector(imageSelector);
    return hasImage || node.textContent.trim() ? node.outerHTML : "";
  });
  return htmlParts.join("");
}
