// The entry point. It registers the event handlers, which translate user input into state updates.

import { createElement, getElement, getInput } from "./dom.js";
import { checkCurrentPage, checkFiles, drawWithSeed } from "./checks.js";
import { readFileContent } from "./files.js";
import { insertLayout } from "./layout.js";
import { serializeStaticHtml } from "./noscript.js";
import { renderPage } from "./render.js";
import { getLastSlideIndex } from "./reveal.js";
import { INITIAL_VIEW_STATE, loadReport, state, stateEvents, updateState } from "./state.js";

/** @import { SelectedFile } from "./files.js" */

const REVEAL_FRAGMENT = "#reveal";
const DOUBLE_PRESS_INTERVAL_MS = 400;
/** @type {Record<string, number>} */
const SLIDE_STEP_BY_KEY = {
  " ": 1,
  Enter: 1,
  ArrowRight: 1,
  ArrowDown: 1,
  PageDown: 1,
  ArrowLeft: -1,
  ArrowUp: -1,
  PageUp: -1,
};

/** If the files are a list without a receipt, draw its winners with the posted seed. */
function drawWithPostedSeed() {
  if (state.report.status !== "list-only") return;
  const pendingReport = { ...state.report, result: undefined, messages: undefined };
  loadReport(pendingReport, () => drawWithSeed(pendingReport, state.postedSeed.normalize()));
}

/** @param {SelectedFile[]} files */
async function setFiles(files) {
  updateState({ ...INITIAL_VIEW_STATE, slideIndex: null });
  await loadReport({ status: "checking", files }, () => checkFiles(files));
  drawWithPostedSeed();
}

/** @param {File[]} files */
function addFiles(files) {
  const addedFiles = files.map((file) => ({ name: file.name, content: readFileContent(file) }));
  if (addedFiles.length) setFiles([...state.report.files, ...addedFiles]);
}

/**
 * @param {string} fileName
 * @param {string} [text]
 */
function downloadText(fileName, text = "") {
  createElement("a", { download: fileName, href: URL.createObjectURL(new Blob([text])) }).click();
}

/**
 * Move by `step` slides, unless `event` is the second half of a double click or double press. If the
 * exit dialog is open, close it instead.
 * @param {number} step
 * @param {Event} event
 */
function changeSlide(step, { timeStamp: time }) {
  const { report, slideIndex, isConfirmingExit, lastSlideInput } = state;
  const lastIndex = getLastSlideIndex(report);
  const isRepeat =
    step === lastSlideInput.step && time - lastSlideInput.time < DOUBLE_PRESS_INTERVAL_MS;
  if (isConfirmingExit) {
    updateState({ isConfirmingExit: false, lastSlideInput: { step, time } });
  } else if (slideIndex !== null && lastIndex && !isRepeat) {
    const nextIndex = Math.max(0, Math.min(slideIndex + step, lastIndex));
    updateState({ slideIndex: nextIndex, lastSlideInput: { step, time } });
  }
}

function endReveal() {
  updateState({ slideIndex: null, isConfirmingExit: false });
  getElement("search").focus();
}

/** Store the reveal in the URL fragment and `history.state`, so that it survives a reload. */
function syncHistory() {
  const { pageType, slideIndex } = state;
  if (pageType !== "result" || slideIndex === (history.state?.slideIndex ?? null)) return;
  const url = slideIndex === null ? location.href.split("#")[0] : REVEAL_FRAGMENT;
  history.replaceState({ slideIndex }, "", url);
}

function addMainViewListeners() {
  getElement("posted-seed").oninput = () => {
    updateState({ postedSeed: getInput("posted-seed").value });
    drawWithPostedSeed();
  };
  getElement("posted-digest").oninput = () =>
    updateState({ postedDigest: getInput("posted-digest").value });
  /** @type {(query: string, isBrowsing: boolean) => void} */
  const setQuery = (query, isBrowsing) =>
    updateState({ query, isBrowsing, pageIndices: { ...state.pageIndices, matches: 0 } });
  getElement("search").oninput = () => setQuery(getInput("search").value, false);
  getElement("browse").onclick = () => setQuery("", !state.isBrowsing);
  getElement("save-list").onclick = () =>
    downloadText("list.json", state.report.list?.canonicalText);
  getElement("save-receipt").onclick = () => downloadText("receipt.json", state.report.receiptText);
  addEventListener("beforeprint", () => updateState({ isPrinting: true }));
  addEventListener("afterprint", () => updateState({ isPrinting: false }));
}

function addRevealListeners() {
  getElement("start-reveal").onclick = ({ timeStamp }) =>
    updateState({ slideIndex: 0, lastSlideInput: { step: 1, time: timeStamp } });
  getElement("slide").onclick = (event) => changeSlide(1, event);
  getElement("previous-slide").onclick = (event) => changeSlide(-1, event);
  getElement("end-reveal").onclick = () => {
    const lastIndex = getLastSlideIndex(state.report);
    if (lastIndex > 0 && state.slideIndex === lastIndex) endReveal();
    else updateState({ isConfirmingExit: true });
  };
  getElement("cancel-exit").onclick = (event) => changeSlide(1, event);
  getElement("confirm-exit").onclick = endReveal;
  addEventListener("resize", () => renderPage(state));
  addEventListener("keydown", (event) => {
    if (state.slideIndex === null || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape") updateState({ isConfirmingExit: false });
    const activatesButton =
      event.target instanceof HTMLButtonElement && [" ", "Enter"].includes(event.key);
    if (activatesButton || !Object.hasOwn(SLIDE_STEP_BY_KEY, event.key)) return;
    event.preventDefault();
    if (!event.repeat) changeSlide(SLIDE_STEP_BY_KEY[event.key], event);
  });
}

function initializeCheckingPage() {
  const fileInput = getInput("file-input");
  getElement("choose-files").onclick = () => fileInput.click();
  fileInput.onchange = () => {
    addFiles([...(fileInput.files ?? [])]);
    fileInput.value = ""; // Otherwise, selecting the same file again would not fire "change".
  };
  getElement("selected-files").onclick = ({ target }) => {
    if (!(target instanceof HTMLButtonElement)) return;
    setFiles(state.report.files.toSpliced(Number(target.value), 1));
    getElement("choose-files").focus();
  };
  getElement("clear-all").onclick = () => {
    updateState({ postedSeed: "", postedDigest: "" });
    setFiles([]);
    getElement("choose-files").focus();
  };
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    addFiles([...event.dataTransfer.files]);
  });
  updateState({ pageType: "checker" });
}

/** @param {string} staticHtml */
function initializeResultPage(staticHtml) {
  // The fragment can start a reveal but not end one, because an accidental press of the browser's
  // Back button would then display every winner.
  const applyFragment = () => {
    // `history.state` is set after the reveal has ended, so that a reload does not restart it.
    const isDefaultView = document.body.dataset.page === "reveal" && !history.state;
    const requestedIndex =
      isDefaultView || location.hash === REVEAL_FRAGMENT ? (history.state?.slideIndex ?? 0) : null;
    updateState({ pageType: "result", slideIndex: state.slideIndex ?? requestedIndex });
  };
  addEventListener("hashchange", applyFragment);
  applyFragment();
  const jsonScripts = [...document.querySelectorAll("script[type='application/json']")];
  const jsonTexts = jsonScripts.map((script) => script.textContent);
  loadReport({ status: "checking", files: [] }, () => checkCurrentPage(jsonTexts, staticHtml));
}

const initialHtml = serializeStaticHtml();
insertLayout();
stateEvents.addEventListener("change", () => {
  renderPage(state);
  syncHistory();
});
addMainViewListeners();
addRevealListeners();
if (document.body.dataset.page === "checker") initializeCheckingPage();
else initializeResultPage(initialHtml);
