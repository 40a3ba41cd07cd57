"use strict";
const filters = document.getElementById("filters");
if (filters) {
  const category = /** @type {HTMLSelectElement} */ (document.getElementById("category"));
  const search = /** @type {HTMLInputElement} */ (document.getElementById("search"));
  const shown = /** @type {HTMLElement} */ (document.getElementById("shown"));
  const outcomes = [...filters.querySelectorAll("input")].filter((input) => input.type === "radio");
  const checks = [...document.querySelectorAll("details")].filter((details) => details.dataset.outcome);
  const texts = checks.map((check) =>
    [...check.querySelectorAll("summary, dd, p")].map((part) => part.textContent).join(" ").toLowerCase(),
  );

  const apply = () => {
    const outcome = outcomes.find((input) => input.checked)?.value ?? "";
    const words = search.value.toLowerCase().split(/\s+/);
    checks.forEach((check, index) => {
      check.hidden =
        (outcome !== "" && check.dataset.outcome !== outcome) ||
        (category.value !== "" && check.dataset.category !== category.value) ||
        !words.every((word) => texts[index].includes(word));
    });
    shown.textContent = `${checks.filter((check) => !check.hidden).length} of ${checks.length} checks shown`;
  };

  // A link to a check opens it, even where the filters had hidden it.
  const reveal = (/** @type {string | undefined} */ hash) => {
    const check = checks.find((check) => `#${check.id}` === hash);
    if (!check) return;
    if (check.hidden) {
      outcomes[0].checked = true;
      category.value = search.value = "";
      apply();
    }
    check.open = true;
  };

  filters.addEventListener("input", apply);
  document.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLAnchorElement) reveal(target.hash);
  });
  filters.hidden = false;
  apply();
  reveal(location.hash);
}
