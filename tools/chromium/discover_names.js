// Evaluated in the page. Returns the names that Chromium implements, from its interfaces and among the candidates.
(
  (/** @type {string[]} */ identifiers, /** @type {string[]} */ keywords) => {
    const sortUniqueNames = (/** @type {string[]} */ names) => [...new Set(names)].sort();
    const names = sortUniqueNames([...identifiers, ...keywords]);

    const styleMembers = [];
    for (const member in document.documentElement.style) styleMembers.push(member);
    const toKebabCase = (/** @type {string} */ member) => member.replace(/[A-Z]/g, "-$&").replace(/^webkit-/, "-$&").toLowerCase();
    const properties = [...styleMembers.map(toKebabCase), ...names].filter((name) => CSS.supports(name, "initial"));

    const pseudoSelectors = names
      .flatMap((name) => [`:${name}`, `::${name}`])
      .flatMap((selector) => ["", "(.k)", "(2n+1)", "(ltr)"].map((suffix) => selector + suffix).find((candidate) => CSS.supports(`selector(${candidate})`)) ?? []);

    /** @param {object} prototype */
    const listAccessors = (prototype) =>
      Object.entries(Object.getOwnPropertyDescriptors(prototype))
        .filter(([name, { get, set }]) => !name.startsWith("on") && (set || (get && prototype instanceof SVGElement)))
        .map(([name]) => name.toLowerCase());
    /** @param {Element} element */
    const listAttributes = (element) => {
      const attributes = [];
      const basePrototypes = [HTMLElement.prototype, SVGElement.prototype];
      for (let prototype = Object.getPrototypeOf(element); !basePrototypes.includes(prototype); prototype = Object.getPrototypeOf(prototype)) {
        attributes.push(...listAccessors(prototype));
      }
      return sortUniqueNames(attributes);
    };
    const interfaceNames = Object.getOwnPropertyNames(window).flatMap((name) => name.match(/^(?:HTML|SVG)(\w+)Element$/)?.[1].toLowerCase() ?? []);
    const htmlElements = sortUniqueNames([...names, ...interfaceNames])
      .filter((name) => /^[a-z]+\d?$/.test(name))
      .map((name) => document.createElement(name))
      .filter((element) => !(element instanceof HTMLUnknownElement));
    // The parser restores the case of SVG names.
    const container = document.createElement("template");
    const svgElements = sortUniqueNames(interfaceNames).flatMap((name) => {
      container.innerHTML = `<svg><${name}/></svg>`;
      const element = container.content.firstElementChild?.firstElementChild;
      return element && element.constructor !== SVGElement ? [element] : [];
    });
    const mapAttributes = (/** @type {Element[]} */ elements) => Object.fromEntries(elements.map((element) => [element.localName, listAttributes(element)]));

    // `CSSLayerBlockRule` stands for `@layer`, so try each prefix of an interface's name.
    const atRuleNames = Object.getOwnPropertyNames(window).flatMap((name) => {
      const words = name.match(/^CSS(\w+)Rule$/)?.[1].split(/(?=[A-Z])/) ?? [];
      return words.map((_, index) => words.slice(0, index + 1).join("-").toLowerCase());
    });
    const isValidPrelude = (/** @type {string} */ prelude) => {
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(`${prelude}{}`);
      return sheet.cssRules.length > 0;
    };
    const atRuleArguments = ["", "x", "--x", "(width)", "(.k)"];
    /**
     * An unknown feature matches neither condition. Batches are bisected, as each `MediaQueryList` is expensive.
     * @param {string[]} candidates
     * @returns {string[]}
     */
    const findMediaFeatures = (candidates) => {
      const isSmallBatch = candidates.length <= 64;
      if (isSmallBatch && !matchMedia(candidates.map((name) => `(${name}),not (${name})`).join()).matches) return [];
      if (candidates.length === 1) return candidates;
      const middleIndex = candidates.length >> 1;
      return [candidates.slice(0, middleIndex), candidates.slice(middleIndex)].flatMap(findMediaFeatures);
    };

    return {
      properties: sortUniqueNames(properties),
      units: Object.keys(CSS).filter((name) => CSS.supports("width", `1${name}`)).sort(),
      pseudo_classes: sortUniqueNames(pseudoSelectors.filter((selector) => !selector.startsWith("::"))),
      pseudo_elements: sortUniqueNames(pseudoSelectors.filter((selector) => selector.startsWith("::"))),
      at_rules: sortUniqueNames(atRuleNames.flatMap((name) => atRuleArguments.map((argument) => `@${name} ${argument}`))).filter(isValidPrelude),
      media_features: findMediaFeatures(names),
      html_elements: mapAttributes(htmlElements),
      svg_elements: mapAttributes(svgElements),
      global_attributes: sortUniqueNames(listAccessors(HTMLElement.prototype)),
    };
  }
);
