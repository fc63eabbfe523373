// Calls to the owner's API, for the chosen site and days. A failure throws an Error with the server's words.
import { queryOf, scope } from "./route.js";

/** @typedef {import("./route.js").Parameters} Parameters */
/** @typedef {{url: string, path: string, title: string, visibility: string}} Page */

/**
 * In full, since fetch refuses a relative address in a page that was opened with the password in its own.
 * @param {string} name
 * @param {Parameters} [parameters]
 */
export function apiUrl(name, parameters = {}) {
    return `${location.origin}/api/${name}${queryOf({ ...scope(), ...parameters })}`;
}

/**
 * @param {string} url
 * @param {RequestInit} options
 * @returns {Promise<any>}
 */
async function call(url, options) {
    const response = await fetch(url, options).catch(() => null);
    const answer = await response?.json().catch(() => null);
    options.signal?.throwIfAborted();
    if (!response) throw new Error(`wornpath does not answer at ${location.host}. Is it still running?`);
    if (!response.ok || !answer)
        throw new Error(answer?.error ?? `wornpath answered with status ${response.status}.`);
    return answer;
}

/**
 * @param {string} name
 * @param {Parameters} [parameters]
 * @param {AbortSignal} [signal]
 */
export function get(name, parameters = {}, signal = undefined) {
    return call(apiUrl(name, parameters), { signal });
}

/**
 * @param {string} name
 * @param {object} body
 */
export function post(name, body) {
    const headers = { "Content-Type": "application/json" };
    return call(apiUrl(name), { method: "POST", headers, body: JSON.stringify(body) });
}

/**
 * A `get` for answers that replace each other, as while typing: each call aborts the one before.
 * @param {AbortSignal} signal Aborts them all.
 */
export function latestOnly(signal) {
    let previous = new AbortController();
    signal.addEventListener("abort", () => previous.abort());
    return (/** @type {string} */ name, /** @type {Parameters} */ parameters = {}) => {
        previous.abort();
        previous = new AbortController();
        return get(name, parameters, previous.signal);
    };
}

/** @param {unknown} error */
export function isAbort(error) {
    return error instanceof DOMException && error.name === "AbortError";
}
