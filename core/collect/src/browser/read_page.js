// The page as it is shown: its markup with shadow roots flattened and `hidden` on what style sheets hide, and the
// markup of whatever covers its content.
/** @param {number} maxChars */
(maxChars) => {
  const MAX_DEPTH = 500;
  /** @param {string} list */
  const words = (list) => new Set(list.split(" "));
  const VOID = words("area base br col embed hr img input link meta source track wbr");
  const EMPTIED = words("style noscript iframe template noembed noframes xmp plaintext");
  // Their computed style says nothing about whether they count.
  const NEVER_DRAWN = words("head title base meta link script style area option optgroup source track desc defs symbol");
  const FRAME = words("nav header footer aside");
  /** @type {Record<string, string>} */
  const ENTITIES = { "&": "&amp;", "<": "&lt;", '"': "&quot;" };
  /** @param {string} text */
  const escaped = (text) => text.replace(/[&<"]/g, (character) => ENTITIES[character]);
  // A form's fields shadow its properties: with <input name="attributes">, `form.attributes` is that field.
  /** @type {<T extends Node, K extends keyof T>(prototype: T, name: K) => (node: T) => T[K]} */
  const getter = (prototype, name) => (node) => Reflect.get(prototype, name, node);
  const attributesOf = getter(Element.prototype, "attributes");
  const nameOf = getter(Element.prototype, "localName");
  const shadowOf = getter(Element.prototype, "shadowRoot");
  const childrenOf = getter(Node.prototype, "childNodes");
  const parentOf = getter(Node.prototype, "parentNode");

  /** @param {Element} element */
  const shownChildren = (element) => {
    const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    return assigned.length ? assigned : childrenOf(shadowOf(element) ?? element);
  };

  /** @param {Iterable<Element>} roots */
  const serialise = (roots) => {
    /** @type {string[]} */
    const parts = [];
    let chars = 0;
    let textChars = 0;
    let frameChars = 0;
    /** @param {string} part */
    const write = (part) => {
      if ((chars += part.length) > maxChars) throw new RangeError();
      return parts.push(part) - 1;
    };
    // Returns whether anything of the element is visible: a child can undo `visibility: hidden`.
    /** @type {(element: Element, depth: number, isRemoved: boolean) => boolean} */
    const visit = (element, depth, isRemoved) => {
      if (depth > MAX_DEPTH) throw new RangeError();
      const name = nameOf(element);
      const style = isRemoved || NEVER_DRAWN.has(name) ? null : getComputedStyle(element);
      const removes = style?.display === "none";
      let isVisible = !removes && style?.visibility === "visible";
      const showsText = isVisible;
      write(`<${name}`);
      for (const attribute of attributesOf(element)) {
        if (attribute.name !== "hidden" && /^[^\s"'<>/=]+$/.test(attribute.name)) write(` ${attribute.name}="${escaped(attribute.value)}"`);
      }
      const [textBefore, frameBefore] = [textChars, frameChars];
      const mark = write("");
      write(">");
      if (name === "script") {
        if (/json/i.test(element.getAttribute("type") ?? "")) write(element.textContent.replaceAll("<", "\\u003c"));
      } else if (!EMPTIED.has(name) && !VOID.has(name)) {
        for (const child of shownChildren(element)) {
          if (child instanceof Element) {
            isVisible = visit(child, depth + 1, isRemoved || removes || NEVER_DRAWN.has(name)) || isVisible;
          } else if (child instanceof Text) {
            write(escaped(child.data));
            if (showsText) textChars += child.data.trim().length;
          }
        }
      }
      if (!VOID.has(name)) write(`</${name}>`);
      if (FRAME.has(name)) frameChars = frameBefore + textChars - textBefore;
      if (style && !isVisible) parts[mark] = " hidden";
      return isVisible;
    };
    for (const root of roots) visit(root, 0, false);
    // Half a surrogate pair cannot be sent as JSON.
    return { markup: parts.join("").toWellFormed(), textChars, contentChars: textChars - frameChars };
  };

  /** @param {Node | null} node */
  const lineage = function* (node) {
    for (; node; node = node instanceof ShadowRoot ? node.host : parentOf(node)) {
      if (node instanceof Element && node !== document.body && node !== document.documentElement) yield node;
    }
  };

  // The fixed layers that take the clicks at nearly every point of the window, with content beneath them.
  /** @param {number} pageChars */
  const overlay = (pageChars) => {
    const STEPS = 14;
    const MAX_CANDIDATES = 3000;
    const layers = new Map();
    let covered = 0;
    let hasContentBeneath = false;
    /** @param {Element} element */
    const isLayer = (element) => {
      if (!layers.has(element)) {
        const isModal = element.localName === "dialog" && element.matches(":modal");
        const holdsThePage = () => element.localName === "main" || element.querySelector("main h1, [role=main] h1");
        layers.set(element, isModal || (getComputedStyle(element).position === "fixed" && !holdsThePage()));
      }
      return layers.get(element);
    };
    const hit = new Set();
    for (let step = 0; step < STEPS * STEPS; step++) {
      // From edge to edge, where the bars with a backdrop's buttons are.
      /** @type {(index: number, length: number) => number} */
      const along = (index, length) => 5 + (index * (length - 10)) / (STEPS - 1);
      const x = along(step % STEPS, visualViewport?.width ?? innerWidth);
      const y = along(Math.floor(step / STEPS), visualViewport?.height ?? innerHeight);
      const [first, ...beneath] = document.elementsFromPoint(x, y);
      let topmost = first;
      for (let inner; topmost && (inner = shadowOf(topmost)?.elementFromPoint(x, y)) && inner !== topmost; ) topmost = inner;
      const layer = [...lineage(topmost)].findLast(isLayer);
      if (!layer) continue;
      covered++;
      hit.add(layer);
      hasContentBeneath ||= beneath.some((other) => !other.contains(layer) && ![...lineage(other)].some(isLayer));
    }
    if (covered < 0.9 * STEPS * STEPS) return null;
    // A dialog can be smaller than the gaps between the points, or stand beside its backdrop.
    const candidates = document.querySelectorAll("dialog, [role=dialog], [role=alertdialog], button, [role=button], a, iframe");
    for (const candidate of [...candidates].slice(-MAX_CANDIDATES)) {
      const box = candidate.getBoundingClientRect();
      const isOnTop = box.width > 0 && candidate.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
      const around = isOnTop ? [...lineage(candidate)] : [];
      if (isOnTop && !around.some((outer) => hit.has(outer))) hit.add(around.findLast(isLayer) ?? candidate);
    }
    const { markup, textChars } = serialise(hit);
    // An inert page takes no clicks, so nothing is found beneath. An application whose frame is fixed holds all the text.
    const hidesContent = hasContentBeneath || document.querySelector(":modal, [inert]") !== null;
    return hidesContent && textChars < pageChars ? markup : null;
  };

  try {
    const { markup, textChars, contentChars } = serialise([document.documentElement]);
    return { html: `<!doctype html>${markup}`, overlay: overlay(textChars), content_chars: contentChars };
  } catch (error) {
    if (error instanceof RangeError) return { html: null, overlay: null, content_chars: 0 };
    throw error;
  }
}
