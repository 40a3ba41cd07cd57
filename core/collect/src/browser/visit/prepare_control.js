// Readies a control for a click, or a field for a value, and refuses one that a visitor could not use.
/**
 * @param {Element} element
 * @param {string | null | undefined} value
 */
(element, value) => {
  const isInput = element instanceof HTMLInputElement;
  if (typeof value !== "string") {
    // A styled checkbox is often hidden behind its label.
    const targets = [element, ...(isInput ? (element.labels ?? []) : [])];
    let refusal = "it takes up no room on the screen";
    for (const target of targets) {
      target.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      const root = target.getRootNode();
      for (const box of target.getClientRects()) {
        const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
        const hit = (root instanceof ShadowRoot ? root : document).elementFromPoint(x, y);
        const isSlotted = root instanceof ShadowRoot && root.host.contains(hit);
        if (isSlotted || targets.some((own) => own.contains(hit))) return { x, y };
        if (hit && !hit.contains(target)) refusal = `a <${hit.localName}> covers it`;
      }
    }
    return { refusal };
  }

  const announce = () => {
    for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true }));
    return {};
  };
  if (element instanceof HTMLSelectElement) {
    const wanted = value.trim().toLowerCase();
    const option = [...element.options].find((own) => !own.disabled && own.label.trim().toLowerCase() === wanted);
    if (!option) return { refusal: "it has no such option" };
    option.selected = true;
    return announce();
  }
  const isField = isInput || element instanceof HTMLTextAreaElement;
  if (!(element instanceof HTMLElement) || (isField ? element.readOnly : !element.isContentEditable)) {
    return { refusal: "it takes no text" };
  }
  element.focus();
  if (isInput && ["date", "time", "datetime-local", "month", "week"].includes(element.type)) {
    element.value = value;
    return element.value === value ? announce() : { refusal: `the value is not a valid ${element.type}` };
  }
  // Otherwise the text would go to whichever field has the focus.
  const root = element.getRootNode();
  if ((root instanceof ShadowRoot ? root : document).activeElement !== element) {
    return { refusal: "it does not take the focus" };
  }
  if (isField) element.select();
  else getSelection()?.selectAllChildren(element);
  return { awaits_text: true };
}
