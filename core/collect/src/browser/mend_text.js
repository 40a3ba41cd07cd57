// Replaces each half of a surrogate pair that stands alone. With one in it, the accessibility tree is not valid JSON.
(() => {
  /** @param {Attr | Text} node */
  const mend = (node) => {
    if (node.nodeValue?.isWellFormed() === false) node.nodeValue = node.nodeValue.toWellFormed();
  };
  /** @type {Node[]} */
  const roots = [document];
  for (const root of roots) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      if (node instanceof Text) mend(node);
      if (!(node instanceof Element)) continue;
      // A form's fields shadow its properties.
      const shadow = Reflect.get(Element.prototype, "shadowRoot", node);
      if (shadow) roots.push(shadow);
      for (const attribute of Reflect.get(Element.prototype, "attributes", node)) mend(attribute);
    }
  }
})();
