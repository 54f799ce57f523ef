import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";

export default defineConfig(
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-shadow": "error", "no-var": "error", "prefer-const": "error" } },
  { ignores: ["**/verifier/*"], languageOptions: { globals: globals.browser } },
  {
    // The verifier stands apart: it has no screen, and imports nothing from the page.
    files: ["**/verifier/*.js"],
    languageOptions: { globals: globals["shared-node-browser"] },
    rules: { "no-restricted-imports": ["error", { patterns: ["../*"] }] },
  },
);
