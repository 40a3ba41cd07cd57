// Takes a role and an element for each unnamed control, and describes those that a visitor is meant to use.
/** @param {(string | Element)[]} pairs */
(...pairs) => {
  /** @param {string | null | undefined} text */
  const says = (text) => /[^\s\ue000-\uf8ff]/.test(text ?? "");
  const namedAddresses = new Set();
  for (const link of document.links) {
    const label = link.getAttribute("aria-label") || link.querySelector("img[alt]")?.getAttribute("alt");
    if (says(link.textContent) || says(label)) namedAddresses.add(link.href);
  }

  // Traps for spam robots are put off the screen or made too small to see.
  /** @param {HTMLInputElement} field */
  const isForFilling = (field) => {
    const box = field.getBoundingClientRect();
    const isOnPage = box.right + scrollX > 0 && box.bottom + scrollY > 0 && box.width > 1 && box.height > 1;
    const isStyledChoice = field.type === "checkbox" || field.type === "radio";
    const isSeen = isOnPage && field.checkVisibility({ opacityProperty: true });
    return !field.disabled && !field.readOnly && field.tabIndex >= 0 && (isSeen || isStyledChoice);
  };

  /** @param {Element} element */
  const startTag = (element) => {
    const shown = ["type", "role", "name", "id", "href", "class"].filter((name) => element.hasAttribute(name));
    const attributes = shown.map((name) => ` ${name}="${element.getAttribute(name)?.slice(0, 60)}"`);
    return `<${element.localName}${attributes.join("")}>`.toWellFormed();
  };

  const described = [];
  for (let index = 0; index < pairs.length; index += 2) {
    const [role, element] = pairs.slice(index, index + 2);
    if (!(element instanceof Element)) continue;
    const isField = element.matches("select, textarea, input:not([type=submit], [type=button], [type=reset], [type=image])");
    const field = /** @type {HTMLInputElement} */ (element);
    // A field with a placeholder has a name in some versions of Chromium and none in others.
    if (isField && (!isForFilling(field) || says(field.placeholder))) continue;
    const href = element.getAttribute("href") ?? "";
    described.push({
      role: isField ? "field" : role,
      markup: startTag(element),
      is_form_field: isField && field.form !== null,
      is_redundant: /^#[^!0]/.test(href) || (/^(?!#|javascript:)./i.test(href) && namedAddresses.has(/** @type {HTMLAnchorElement} */ (element).href)),
    });
  }
  return described;
}
