// Repairs to Gradio's own components, which appear as their tabs open. Gradio runs this once.

// Gradio reloads the page after a lost connection, so each text box keeps its value in this browser tab's storage.
const TEXT_BOX = "[data-testid=textbox]";
const getStorageKey = (box) => `seq2seq-hf:${box.closest("label")?.querySelector("[data-testid=block-info]")?.textContent}`;

document.addEventListener("input", ({ target }) => {
  try {
    if (target.matches(TEXT_BOX)) sessionStorage.setItem(getStorageKey(target), target.value);
  } catch { /* storage is blocked or full */ }
}, true);

function restoreTextBox(box) {
  try {
    const value = sessionStorage.getItem(getStorageKey(box));
    if (value === null || value === box.value) return;
    box.value = value;
    box.dispatchEvent(new Event("input", { bubbles: true }));
  } catch { /* storage is blocked */ }
}

const repairs = {
  [TEXT_BOX]: restoreTextBox,
  "button.upload-container:not(.icon-mode)": (button) => button.removeAttribute("aria-label"), // it differs from the text
  // This button holds the one that adds files.
  "button:has(button.upload-container)": (button) => Object.assign(button, { role: "group", tabIndex: -1, ariaHasPopup: null, ariaLabel: null, title: "Add files" }),
  ".card :is(table, pre, pre code)": (node) => (node.tabIndex = 0), // these scroll on a narrow screen
};
const repairedNodes = new WeakSet();

function repairNewNodes() {
  for (const [selector, repairNode] of Object.entries(repairs)) {
    for (const node of document.querySelectorAll(selector)) {
      if (!repairedNodes.has(node)) repairNode(node);
      repairedNodes.add(node);
    }
  }
}

new MutationObserver(repairNewNodes).observe(document.body, { childList: true, subtree: true });
repairNewNodes();
