// DOM helpers. Strings are always inserted as text nodes, never parsed as markup.

import { state, updateState } from "./state.js";
import { escapeControlCharacters } from "./verifier/schema.js";
import { removeDirectionMarks } from "./messages.js";

/** @import { Message } from "./messages.js" */

/** @typedef {Node | Message[number] | false | undefined} Child */

/** @param {string} id */
export const getElement = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const getInput = (id) => /** @type {HTMLInputElement} */ (getElement(id));

/**
 * @param {HTMLElement} parent
 * @param {(Child | Child[])[]} children
 */
export function setChildren(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat()) {
    if (child instanceof Node) parent.append(child);
    else if (typeof child === "string")
      parent.append(escapeControlCharacters(removeDirectionMarks(child)));
    else if (child) parent.append(createElement("bdi", {}, child.userText));
  }
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Child | Child[])[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  setChildren(element, ...children);
  return element;
}

/** @type {Map<string, unknown[]>} */
const previousDependencies = new Map();

/**
 * Re-render the element `id` if `dependencies` has changed since the last call, preserving focus.
 * @param {string} id
 * @param {unknown[]} dependencies
 * @param {() => (Child | Child[])[]} createChildren
 */
export function renderIfChanged(id, dependencies, createChildren) {
  if (previousDependencies.get(id)?.every((value, index) => value === dependencies[index])) return;
  previousDependencies.set(id, dependencies);
  const { activeElement } = document;
  setChildren(getElement(id), ...createChildren());
  if (activeElement?.id && !activeElement.isConnected) {
    document.getElementById(activeElement.id)?.focus({ preventScroll: true });
  }
}

/**
 * Return the current page of `items` and its pagination controls. The element that displays the
 * items must have the ID `${id}-items`.
 * @template Item
 * @param {string} id
 * @param {Item[]} items
 * @param {number} pageSize
 * @param {number} maxPrintedCount While printing, every item is returned if there are no more.
 * @returns {{pageItems: Item[], pager?: HTMLElement}}
 */
export function paginateItems(id, items, pageSize, maxPrintedCount = Infinity) {
  if (items.length <= (state.isPrinting ? maxPrintedCount : pageSize)) return { pageItems: items };
  const pageCount = Math.ceil(items.length / pageSize);
  /** @param {number} index */
  const clampIndex = (index) => Math.max(0, Math.min(index, pageCount - 1));
  const pageIndex = clampIndex(state.pageIndices[id] ?? 0);
  /** @param {number} index */
  function selectPage(index) {
    if (clampIndex(index) === pageIndex) pageInput.value = String(pageIndex + 1);
    else {
      updateState({ pageIndices: { ...state.pageIndices, [id]: clampIndex(index) } });
      const container = getElement(`${id}-items`);
      if (container.getBoundingClientRect().top < 0) container.scrollIntoView();
    }
  }
  /** @type {(label: string, targetIndex: number) => HTMLElement} */
  const createButton = (label, targetIndex) => {
    // With `disabled`, the button would lose focus on reaching the last page.
    const ariaDisabled = String(clampIndex(targetIndex) === pageIndex);
    return createElement(
      "button",
      { id: `${id}-${label.toLowerCase()}`, ariaDisabled, onclick: () => selectPage(targetIndex) },
      label,
    );
  };
  const pageInput = createElement("input", {
    id: `${id}-page`,
    inputMode: "numeric",
    value: String(pageIndex + 1),
    // Deferred, because a browser may fire "change" while a render is removing this input.
    onchange: () => setTimeout(selectPage, 0, (parseInt(pageInput.value) || 1) - 1),
  });
  const pageLabel = createElement(
    "label",
    {},
    "Page ",
    pageInput,
    ` of ${pageCount.toLocaleString("en")}`,
  );
  return {
    pageItems: items.slice(pageIndex * pageSize, (pageIndex + 1) * pageSize),
    pager: createElement(
      "div",
      { className: "pager" },
      createButton("Previous", pageIndex - 1),
      pageLabel,
      createButton("Next", pageIndex + 1),
    ),
  };
}
