import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    files: ["**/*.js"],
    languageOptions: { ecmaVersion: 2022, sourceType: "script" },
    rules: {
      // The scripts share one scope, which tsc sees and ESLint does not.
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
      strict: ["error", "global"],
      eqeqeq: "error",
      "no-var": "error",
      "prefer-const": ["error", { destructuring: "all" }],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Names are untrusted: add them as text.",
        })),
      ],
    },
  },
];
