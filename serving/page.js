// The body of a function that Gradio calls when the page has loaded. It takes the boxes' texts, and returns new ones.

// When a lost connection is back, Gradio reloads the page, and until then it runs none of its own listeners.
document.addEventListener("input", () => {
  const boxes = document.querySelectorAll(".input textarea");
  sessionStorage.charwordTexts = JSON.stringify(Array.from(boxes, (box) => box.value));
});

document.addEventListener("click", ({ target: button }) => {
  if (!button.matches("#result button")) return;
  const content = JSON.parse(button.dataset.content);
  if (button.dataset.file) save(content, button.dataset.file);
  else copy(content, button);
});

function save(content, name) {
  const href = URL.createObjectURL(new Blob([content]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

// `navigator.clipboard` is missing on a page that another machine serves over plain HTTP.
function copy(content, button) {
  const box = Object.assign(document.createElement("textarea"), { value: content, readOnly: true });
  button.after(box);
  box.select();
  button.textContent = document.execCommand("copy") ? "Copied" : "Not copied";
  box.remove();
  button.focus();
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

function keptTexts() {
  try {
    return JSON.parse(sessionStorage.charwordTexts ?? "[]");
  } catch {
    return []; // A browser may deny storage to a page in a frame, as a Space is.
  }
}

return Array.from(arguments, (example, place) => keptTexts()[place] ?? example);
