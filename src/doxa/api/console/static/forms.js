// Forms that change something. The server acts once without these, too.

// The second half of a double click may fall on the page that the first half led to.
document.addEventListener("click", (event) => {
  const changes = event.target.closest("button")?.form?.method === "post";
  if (changes && event.detail > 1) event.preventDefault();
});

// Only a refused form is answered with a page and no redirect. That page takes the address of the
// form, so that Back and reload send nothing again, and keeps what was typed.
const refused = document.querySelector("[data-address]");
const text = document.querySelector("main form[method=post] textarea");
if (refused) {
  const from = document.referrer.startsWith(`${location.origin}/`) && document.referrer;
  const address = refused.dataset.address || from || document.querySelector(".brand").href;
  history.replaceState({ typed: text?.value }, "", address);
} else if (text && history.state?.typed) {
  text.value = history.state.typed;
  text.dispatchEvent(new Event("input"));
}
