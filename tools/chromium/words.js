// Evaluated in the page. Returns the words of each text node with their bounding boxes. Text nodes are partitioned into
// groups with no overlap inside a group, and `hideTextGroup(group)` makes one group at a time transparent.
() => {
  const GROUP_COUNT = 5;
  // Overlap tests use a spatial index of horizontal buckets with this height in pixels.
  const BUCKET_HEIGHT = 40;
  const WORD_PATTERN = /[\p{L}\p{N}]+/gu;

  scrollTo({ top: 0, left: 0, behavior: "instant" });
  const highlightSheet = new CSSStyleSheet();
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, highlightSheet];
  const hasScripts = [...document.scripts].some((script) => /^(|module|.*script)$/i.test(script.type));
  const controlledIds = new Set([...document.querySelectorAll("[aria-controls]")].flatMap((control) => control.getAttribute("aria-controls")?.split(/\s+/) ?? []));
  const invokerButtons = [...document.querySelectorAll("[popovertarget]:enabled, [commandfor]:enabled")].filter((button) => button.checkVisibility());
  const popoverIds = new Set(invokerButtons.map((button) => button.getAttribute("commandfor") ?? button.getAttribute("popovertarget")));

  /**
   * Returns the ancestor elements of `node` in the flat tree, innermost first.
   * @param {Node} node
   */
  const getAncestors = (node) => {
    const ancestors = [];
    for (let currentNode = /** @type {any} */ (node); currentNode; currentNode = currentNode.assignedSlot ?? currentNode.parentNode ?? currentNode.host) {
      if (currentNode instanceof Element) ancestors.push(currentNode);
    }
    return ancestors;
  };

  /**
   * Returns whether Clearwell keeps or removes the text by policy, or a screenshot difference cannot classify it.
   * @param {Element[]} ancestors
   */
  const isExcludedFromComparison = (ancestors) =>
    ancestors.some(
      (element, index) =>
        element.matches("select, textarea") ||
        (element.matches("details:not([open])") && !ancestors[index - 1]?.matches("summary")) ||
        (popoverIds.has(element.id) && element.matches("[popover], dialog") && !element.checkVisibility()) ||
        (hasScripts && (controlledIds.has(element.id) || /S:\w+$/.test(element.id) || element.matches("noscript"))) ||
        getComputedStyle(element).backgroundClip === "text",
    );

  /**
   * Returns the bounds of the scroll containers in `ancestors`. A word outside them is absent from the screenshot, but
   * may be legible after scrolling.
   * @param {Element[]} ancestors
   */
  const getScrollports = (ancestors) =>
    ancestors
      .filter((element) => !element.matches("html, body") && /auto|scroll/.test(getComputedStyle(element).overflow))
      .map((element) => element.getBoundingClientRect())
      .filter((rect) => rect.width > 30 && rect.height > 10);

  // A screenshot shows fixed-position boxes only at scroll offset 0, but the text that they occlude depends on the offset.
  const maxScrollOffset = (document.scrollingElement?.scrollHeight ?? 0) - innerHeight;
  const fixedBoxes = [...document.querySelectorAll("*")]
    .filter((element) => maxScrollOffset > 0 && getComputedStyle(element).position === "fixed" && element.checkVisibility({ opacityProperty: true, visibilityProperty: true }))
    .map((element) => ({ element, bounds: element.getBoundingClientRect() }));
  /**
   * @param {DOMRect} rect
   * @param {Element[]} ancestors
   */
  const intersectsFixedBox = (rect, ancestors) =>
    fixedBoxes.some(({ element, bounds }) => {
      const intersectsAtOffset = (/** @type {number} */ offset) => rect.top < bounds.bottom + offset && rect.bottom > bounds.top + offset;
      return !ancestors.includes(element) && rect.left < bounds.right && rect.right > bounds.left && (intersectsAtOffset(0) || intersectsAtOffset(maxScrollOffset));
    });

  /**
   * Returns the declaration in `ancestors` that is most likely to hide text.
   * @param {Element[]} ancestors
   */
  const findHidingDeclaration = (ancestors) => {
    const hidingValuePatterns = /** @type {const} */ ([
      ["display", /none/], ["visibility", /hidden|collapse/], ["opacity", /^0/], ["font-size", /^[0-7]\b/], ["clip", /rect/],
      ["clip-path", /\(/], ["text-indent", /\d{3}/], ["transform", /\(/], ["position", /absolute|fixed/], ["overflow", /hidden|clip/],
    ]);
    const formatDeclaration = (/** @type {Element} */ element, /** @type {string} */ property) =>
      `${property}: ${getComputedStyle(element).getPropertyValue(property)} on ${element.localName}.${element.classList[0] ?? ""}`;
    for (const [property, pattern] of hidingValuePatterns) {
      const matchingAncestor = ancestors.find((element) => pattern.test(getComputedStyle(element).getPropertyValue(property)));
      if (matchingAncestor) return formatDeclaration(matchingAncestor, property);
    }
    return formatDeclaration(ancestors[0], "color");
  };

  /** @type {Text[]} */
  const textNodes = [];
  /** @param {Node} root */
  const collectTextNodes = (root) => {
    for (const child of root.childNodes) {
      if (child instanceof Text && /[\p{L}\p{N}]/u.test(child.data)) textNodes.push(child);
      if (!(child instanceof Element) || child.matches("script, style, head > title")) continue;
      collectTextNodes(child);
      if (!child.shadowRoot) continue;
      child.shadowRoot.adoptedStyleSheets.push(highlightSheet);
      collectTextNodes(child.shadowRoot);
    }
  };
  collectTextNodes(document);

  const highlights = Array.from({ length: GROUP_COUNT }, () => new Highlight());
  /** @type {Map<number, {rect: DOMRect, group: number}[]>} */
  const wordsByBucket = new Map();
  const getBucketIndex = (/** @type {DOMRect} */ rect) => Math.round(rect.top / BUCKET_HEIGHT);
  const nodeEntries = textNodes.map((node) => {
    const [ancestors, range] = [getAncestors(node), new Range()];
    const [scrollports, overlappingGroups] = [getScrollports(ancestors), new Set()];
    const words = [...node.data.matchAll(WORD_PATTERN)].map((match) => {
      range.setStart(node, match.index);
      range.setEnd(node, match.index + match[0].length);
      const rect = [...range.getClientRects()].sort((first, second) => second.width - first.width)[0] ?? new DOMRect();
      const isOutsideScrollport = scrollports.some((bounds) => rect.bottom > bounds.bottom || rect.right > bounds.right);
      return { text: match[0], rect, isOutsideScrollport, mayBeOccluded: intersectsFixedBox(rect, ancestors) };
    });
    for (const { rect } of words) {
      for (const neighbor of [-1, 0, 1].flatMap((offset) => wordsByBucket.get(getBucketIndex(rect) + offset) ?? [])) {
        const overlapWidth = Math.min(rect.right, neighbor.rect.right) - Math.max(rect.left, neighbor.rect.left);
        const overlapHeight = Math.min(rect.bottom, neighbor.rect.bottom) - Math.max(rect.top, neighbor.rect.top);
        if (overlapWidth > 2 && overlapHeight > 0.2 * Math.min(rect.height, neighbor.rect.height)) overlappingGroups.add(neighbor.group);
      }
    }
    const group = highlights.findIndex((_, index) => !overlappingGroups.has(index));
    const isRendered = words.some(({ rect }) => rect.width > 0) && getComputedStyle(ancestors[0]).visibility === "visible";
    const hasGroup = isRendered && group >= 0;
    if (hasGroup) {
      for (const { rect } of words) wordsByBucket.set(getBucketIndex(rect), [...(wordsByBucket.get(getBucketIndex(rect)) ?? []), { rect, group }]);
      range.selectNodeContents(node);
      highlights[group].add(range);
    }
    return {
      group: hasGroup ? group : null,
      isExcluded: isExcludedFromComparison(ancestors) || (isRendered && !hasGroup),
      reason: findHidingDeclaration(ancestors),
      words: words.map(({ rect, ...word }) => ({ ...word, bounds: [rect.left, rect.top, rect.right, rect.bottom] })),
    };
  });
  highlightSheet.replaceSync("::highlight(hidden-group) { color: transparent; text-shadow: none }");
  Object.assign(window, { hideTextGroup: (/** @type {number} */ group) => CSS.highlights.set("hidden-group", highlights[group]) });

  // The label of an <input> button is rendered but is not a text node, so it cannot be highlighted.
  const buttons = [...document.querySelectorAll("input")].filter((input) => /submit|button|reset/.test(input.type) && input.checkVisibility());
  const labelWords = buttons.flatMap((button) => [...button.value.matchAll(WORD_PATTERN)].map(([text]) => ({ text })));
  return [...nodeEntries, { group: null, isExcluded: true, reason: "", words: labelWords }];
};
