// Takes the given texts off the page before it is photographed.
/** @param {string[]} secrets */
(secrets) => {
  /** @param {string | null} text */
  const hasSecret = (text) => {
    const lower = (text ?? "").toLowerCase();
    return secrets.some((secret) => lower.includes(secret.toLowerCase()));
  };
  /** @type {Node[]} */
  const roots = [document];
  for (const root of roots) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      if (node instanceof Element && node.shadowRoot) roots.push(node.shadowRoot);
      if (node instanceof Text && hasSecret(node.data)) node.data = "redacted";
      // A field may have reformatted what was typed, so none that has text is trusted.
      if (secrets.length > 0 && (node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement)) {
        if (!["submit", "button", "reset", "checkbox", "radio"].includes(node.type)) node.value = "";
      }
    }
  }
}
