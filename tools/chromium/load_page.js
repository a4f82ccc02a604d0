// Evaluated in the page. Replaces the document with `html` unless that is null, and locates the marker words.
// If `alignment` is a number, first reveals the first marker as a user can: opens its <details> ancestors, and scrolls it
// to that fraction of each scrollport.
(
  async (/** @type {string | null} */ html, /** @type {string[]} */ markers, /** @type {number | null} */ alignment) => {
    const LOAD_TIMEOUT_MILLISECONDS = 5000;

    const waitForLoad = (/** @type {EventTarget} */ target) =>
      new Promise((resolve) => {
        target.addEventListener("load", resolve);
        setTimeout(resolve, LOAD_TIMEOUT_MILLISECONDS);
      });
    if (html !== null) {
      document.open();
      document.write(html);
      // The load event of a written document does not wait for its frames.
      const loadEvents = [window, ...document.querySelectorAll("iframe[srcdoc]")].map(waitForLoad);
      document.close();
      await Promise.all(loadEvents);
    }
    scrollTo({ top: 0, left: 0, behavior: "instant" });

    for (const animation of document.getAnimations()) {
      // Paused and scroll-driven animations do not advance with time.
      if (animation.playState === "paused" || animation.timeline !== document.timeline) continue;
      try {
        animation.finish();
      } catch {
        animation.cancel();
      }
    }

    /**
     * Returns the element that has `marker` in a text child or an attribute, and the range of the marker if it is text.
     * @param {Element | ShadowRoot} parent
     * @param {string} marker
     * @returns {{element: Element, range?: Range} | undefined}
     */
    const findMarker = (parent, marker) => {
      const element = parent instanceof ShadowRoot ? parent.host : parent;
      if ([...element.attributes].some(({ value }) => value.includes(marker))) return { element };
      for (const child of [...parent.childNodes, parent instanceof Element && parent.shadowRoot]) {
        if (child instanceof Text && child.data.includes(marker)) {
          const range = new Range();
          range.setStart(child, child.data.indexOf(marker));
          range.setEnd(child, range.startOffset + marker.length);
          return { element, range };
        }
        const location = (child instanceof Element || child instanceof ShadowRoot) && findMarker(child, marker);
        if (location) return location;
      }
    };

    /** @param {{element: Element, range?: Range}} location */
    const getBounds = ({ element, range }) => (range?.getClientRects().length ? range : element).getBoundingClientRect();

    /**
     * Returns a value for each change that it makes, so that the caller can skip equal states.
     * @param {{element: Element, range?: Range}} location
     * @param {number} fraction
     */
    const revealMarker = (location, fraction) => {
      const changes = [];
      /**
       * @param {Element} scroller
       * @param {DOMRect} scrollport
       * @param {boolean[]} scrollableAxes
       */
      const scrollToMarker = (scroller, scrollport, [isScrollableX, isScrollableY]) => {
        const bounds = getBounds(location);
        const left = isScrollableX ? bounds.left - scrollport.left - fraction * (scrollport.width - bounds.width) : 0;
        const top = isScrollableY ? bounds.top - scrollport.top - fraction * (scrollport.height - bounds.height) : 0;
        scroller.scrollBy({ left, top, behavior: "instant" });
        if (scroller.scrollLeft || scroller.scrollTop) changes.push(`${scroller.scrollLeft},${scroller.scrollTop}`);
      };
      const getOverflow = (/** @type {Element} */ element) => [getComputedStyle(element).overflowX, getComputedStyle(element).overflowY];
      // https://drafts.csswg.org/css-overflow-3/#overflow-propagation
      const root = document.documentElement;
      const viewportSource = getOverflow(root).every((value) => value === "visible") ? (document.body ?? root) : root;
      for (let node = /** @type {any} */ (location.element); node !== root; node = node.assignedSlot ?? node.parentNode ?? node.host) {
        if (!(node instanceof Element) || getComputedStyle(node).getPropertyValue("interactivity") === "inert") continue;
        if (node instanceof HTMLDetailsElement && !node.open) {
          node.open = true;
          changes.push("open");
        }
        if (node !== viewportSource) {
          scrollToMarker(node, node.getBoundingClientRect(), getOverflow(node).map((value) => /auto|scroll/.test(value)));
        }
      }
      const scrollableAxes = getOverflow(viewportSource).map((value) => !/hidden|clip/.test(value));
      scrollToMarker(document.scrollingElement ?? root, new DOMRect(0, 0, innerWidth, innerHeight), scrollableAxes);
      return changes;
    };

    const locations = markers.map((marker) => findMarker(document.documentElement, marker));
    const changes = alignment !== null && locations[0] ? revealMarker(locations[0], alignment) : [];
    return {
      state: changes.join(";"),
      markers: locations.map((location) => {
        const { left, top, right, bottom } = location ? getBounds(location) : new DOMRect();
        const option = location?.element.closest("option");
        return {
          bounds: [Math.floor(left), Math.floor(top), Math.ceil(right), Math.ceil(bottom)],
          // A screenshot cannot show the picker of a <select>.
          isInPicker: Boolean(option?.closest("select")?.checkVisibility() && !option.selected && getComputedStyle(option).display !== "none"),
        };
      }),
    };
  }
);
