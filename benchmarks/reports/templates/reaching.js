"use strict";
// The skip links, and a hint above each table or plot that is wider than the screen.

function goTo(element) {
  element.scrollIntoView();
  element.focus({ preventScroll: true });
}

// Following the link itself would replace the view that the address keeps.
for (const link of document.querySelectorAll("a.skip")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    goTo(document.querySelector(link.hash));
  });
}

const widths = new ResizeObserver((entries) => {
  for (const { target } of entries) target.previousElementSibling.hidden = target.scrollWidth <= target.clientWidth + 1;
});
for (const region of document.querySelectorAll(".hint + .scroll")) widths.observe(region);

addEventListener("beforeprint", () => document.querySelectorAll(".folded").forEach((part) => { part.open = true; }));
