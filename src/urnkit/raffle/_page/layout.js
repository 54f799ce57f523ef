// The static markup. It is here rather than in page.html so that all visible content comes from the
// script, which the browser runs only if its hash matches the page's Content-Security-Policy.

const VERBATIM_INPUT_ATTRIBUTES = `autocomplete="off" autocapitalize="off" autocorrect="off" spellcheck="false"`;

const LAYOUT_HTML = `
<main id="main">
  <h1 id="title"></h1>
  <p id="rules"></p>
  <div id="file-picker">
    <p id="file-help">The organiser of a draw publishes a <b>list</b> of the entrants before it, and a
    <b>receipt</b> with the seed and winners after it: two .json files. A <b>result page</b> (.html)
    holds both. This page draws again from them, and they stay on this device.</p>
    <p><button id="choose-files">Choose files</button> <span id="drop-hint">or drop them here</span></p>
    <ul id="selected-files" aria-label="The files that are checked"></ul>
    <button id="clear-all">Clear all and start again</button>
    <input id="file-input" type="file" multiple hidden>
  </div>
  <div id="verdict" role="status"></div>
  <div id="seed-and-digest">
    <div>
      <p>Seed <code id="seed"></code></p>
      <input id="posted-seed" aria-label="The seed that was posted" ${VERBATIM_INPUT_ATTRIBUTES}>
      <p id="seed-match"></p>
    </div>
    <div>
      <p>Digest of the list <code id="digest"></code></p>
      <input id="posted-digest" aria-label="The digest that was posted"
        ${VERBATIM_INPUT_ATTRIBUTES}
        placeholder="Paste the posted digest to compare">
      <p id="digest-match"></p>
    </div>
  </div>
  <div id="draw-details">
    <div id="toolbar">
      <input id="search" type="search" aria-label="Find a name, ticket or entry"
        ${VERBATIM_INPUT_ATTRIBUTES}>
      <button id="browse">Browse the list</button>
      <button id="start-reveal">Reveal one by one</button>
    </div>
    <div id="matches" aria-live="polite"></div>
    <div id="places"></div>
  </div>
  <footer>
    <p>A draw is fair if its digest was posted first, and its seed came from a later public event.</p>
    <p id="verification-help">The organiser made this page. To check it without trusting it, get your
    own copy of urnkit, the program that made the draw, and run <code>urnkit checker</code>. That writes
    <code>check.html</code>, which is also in urnkit's <code>docs</code> folder. Open it, and choose
    this page's file.
    <span id="downloads">Or save the <button id="save-list">list</button> and the
    <button id="save-receipt">receipt</button>, and run
    <code>urnkit verify receipt.json list.json</code>.</span></p>
  </footer>
</main>
<section id="slideshow" aria-label="The winners, one by one">
  <div id="slide" tabindex="0" aria-live="polite"></div>
  <div id="slide-controls">
    <button id="previous-slide">Back</button>
    <span id="slide-hint"></span>
    <button id="end-reveal">End the reveal…</button>
  </div>
  <div id="exit-dialog" role="alertdialog" aria-labelledby="exit-dialog-label">
    <p id="exit-dialog-label">Show all the winners now?</p>
    <button id="cancel-exit">Keep revealing</button>
    <button id="confirm-exit">Show all</button>
  </div>
</section>`;

/**
 * Replace the static content with the layout. The embedded data and <noscript> elements remain, so
 * that a copy saved from the browser is complete. In such a copy the layout is hidden: only an
 * adopted stylesheet displays it, and that is not saved.
 */
export function insertLayout() {
  for (const node of [...document.body.childNodes]) {
    if (!["SCRIPT", "NOSCRIPT"].includes(node.nodeName)) node.remove();
  }
  document.body.insertAdjacentHTML("afterbegin", `<urnkit-app hidden>${LAYOUT_HTML}</urnkit-app>`);
  const stylesheet = new CSSStyleSheet();
  stylesheet.replaceSync("urnkit-app[hidden] { display: block !important }");
  document.adoptedStyleSheets = [stylesheet];
}
