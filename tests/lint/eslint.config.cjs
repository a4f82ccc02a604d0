// CommonJS, because only `require` finds the packages that tests/run installs through NODE_PATH.
const { configs } = require("@eslint/js");
const globals = require("globals");

module.exports = [
  configs.recommended,
  { files: ["crates/**", "tools/**"], languageOptions: { globals: globals.browser } },
  { files: ["docs/**", "tests/**"], languageOptions: { globals: globals.node } },
];
