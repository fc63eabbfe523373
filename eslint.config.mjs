import js from "@eslint/js";
import globals from "globals";

export default [
    { ignores: ["build/"] },
    js.configs.recommended,
    {
        files: ["**/*.js"],
        languageOptions: { sourceType: "script", globals: globals.browser },
        rules: {
            eqeqeq: "error",
            "no-eval": "error",
            // The scripts run inside other people's pages, and must leave no names behind.
            "no-implicit-globals": ["error", { lexicalBindings: true }],
            "no-implied-eval": "error",
            "no-new-func": "error",
            "no-shadow": "error",
            "no-var": "error",
            "prefer-const": "error",
        },
    },
    {
        files: ["templates/panel/script/*.js", "templates/dashboard/**/*.js"],
        languageOptions: { sourceType: "module" },
    },
    {
        // WebDriver runs a test's script as the body of a function.
        files: ["tests/**/*.js"],
        languageOptions: { parserOptions: { ecmaFeatures: { globalReturn: true } } },
    },
];
