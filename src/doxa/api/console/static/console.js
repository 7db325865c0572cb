// Conveniences only: every page works without them.

const LONGEST_ADDRESS = 4000;

// An editor numbers its lines, runs on Ctrl+Enter, and opens at the place of an error.
for (const editor of document.querySelectorAll(".editor textarea")) {
  const gutter = editor.previousElementSibling;
  const number = () => {
    gutter.textContent = editor.value.split("\n").map((_, index) => index + 1).join("\n");
  };
  number();
  editor.addEventListener("input", number);
  editor.addEventListener("scroll", () => (gutter.scrollTop = editor.scrollTop));
  editor.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) editor.form.requestSubmit();
  });
  editor.form.addEventListener("submit", () => {
    if (encodeURIComponent(editor.value).length > LONGEST_ADDRESS) editor.form.method = "post";
  });
  if (editor.dataset.line) {
    const before = editor.value.split("\n").slice(0, editor.dataset.line - 1);
    const place = before.join("").length + before.length + (editor.dataset.column - 1);
    editor.setSelectionRange(place, place);
    editor.focus();
  }
}

// A proof opens over the page that asked for it.
const dialog = document.querySelector("#proof-dialog");
document.addEventListener("click", async (event) => {
  const address = event.target.closest("[data-proof]")?.getAttribute("href");
  if (!address || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const page = await fetch(address).then((response) => response.text(), () => "");
  const proof = new DOMParser().parseFromString(page, "text/html").querySelector("#proof");
  if (!proof) return location.assign(address);
  dialog.lastElementChild.replaceChildren(proof);
  dialog.showModal();
});
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());

// A drawing that is wider than the screen starts at its middle.
for (const canvas of document.querySelectorAll(".canvas")) {
  const middle = (canvas.querySelector("[data-middle]") ?? canvas.firstElementChild).getBoundingClientRect();
  const frame = canvas.getBoundingClientRect();
  canvas.scrollLeft = middle.left + middle.width / 2 - (frame.left + frame.width / 2);
}

// The arrow keys step through commits, unless they have other work.
document.addEventListener("keydown", (event) => {
  const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (modified || event.target.closest("input, select, textarea, dialog, .scroll")) return;
  for (const link of document.querySelectorAll("[aria-keyshortcuts]")) {
    if (link.ariaKeyShortcuts === event.key) link.click();
  }
});
