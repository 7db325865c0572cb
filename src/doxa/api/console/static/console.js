// Conveniences only: every page works without them.

const LONGEST_ADDRESS = 4000;

// An editor numbers its lines, runs on Ctrl+Enter, and opens with an error selected.
for (const editor of document.querySelectorAll(".editor textarea")) {
  const gutter = editor.previousElementSibling;
  const { form } = editor;
  const { method } = form;
  const number = () => {
    const numbers = editor.value.split("\n").map((_, index) => `${index + 1}\n`);
    const faulty = (editor.value === editor.defaultValue && Number(editor.dataset.line)) || 0;
    const mark = Object.assign(document.createElement("mark"), { textContent: numbers[faulty - 1] ?? "" });
    const above = numbers.slice(0, Math.max(faulty - 1, 0));
    gutter.replaceChildren(above.join(""), faulty ? mark : "", numbers.slice(faulty).join(""));
    gutter.scrollTop = editor.scrollTop;
  };
  const showError = () => {
    number();
    if (!editor.dataset.line || editor.value !== editor.defaultValue) return;
    const { line, column = 1, length = 0 } = editor.dataset;
    const lines = editor.value.split("\n");
    const letters = [...(lines[line - 1] ?? "")]; // The server counts a surrogate pair as one.
    const above = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    const place = (count) => above + letters.slice(0, count).join("").length;
    editor.setSelectionRange(place(column - 1), place(column - 1));
    editor.focus();
    editor.setSelectionRange(place(column - 1), place(column - 1 + Number(length)));
    editor.scrollTop = (line - 3) * parseFloat(getComputedStyle(editor).lineHeight);
  };
  showError();
  editor.addEventListener("input", number);
  form.addEventListener("reset", () => setTimeout(showError));
  editor.addEventListener("scroll", () => (gutter.scrollTop = editor.scrollTop));
  editor.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  form.addEventListener("submit", () => {
    const address = new URLSearchParams(new FormData(form)).toString().replaceAll("%0A", "%0D%0A");
    form.method = address.length > LONGEST_ADDRESS ? "post" : method;
  });
}

// On Back, a browser refills a form with what was typed last. The page answers an earlier question.
addEventListener("pageshow", (event) => {
  const [arrival] = performance.getEntriesByType("navigation");
  if (!event.persisted && arrival?.type === "navigate") return;
  for (const form of document.querySelectorAll("form[data-asks]")) form.reset();
});

// A tree of classes opens and closes as a whole.
for (const button of document.querySelectorAll("[data-unfold]")) {
  const branches = button.closest("section").querySelectorAll("details");
  button.hidden = [...branches].every((branch) => branch.open);
  button.addEventListener("click", () => {
    const opens = button.textContent === "Open all";
    for (const branch of branches) branch.open = opens;
    button.textContent = opens ? "Close all" : "Open all";
  });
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
  if (!dialog.open) dialog.showModal();
});
// The second click of a double click lands beside the proof that the first has opened.
dialog.addEventListener("click", (event) => event.target === dialog && event.detail < 2 && dialog.close());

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
