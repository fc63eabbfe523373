// Numbers and times in words. Days are UTC's, as in the API.

const LOCALE = "en-GB";
export const DAY_MS = 86_400_000;

const whole = new Intl.NumberFormat(LOCALE, { maximumFractionDigits: 0 });
const days = new Intl.DateTimeFormat(LOCALE, { dateStyle: "medium", timeZone: "UTC" });
const moments = new Intl.DateTimeFormat(LOCALE, { dateStyle: "medium", timeStyle: "short", timeZone: "UTC" });

/** @param {number} value */
export function count(value) {
    return whole.format(value);
}

/**
 * "1 click", "2 clicks".
 * @param {number} value
 * @param {string} one
 * @param {string} [many]
 */
export function plural(value, one, many = `${one}s`) {
    return `${count(value)} ${value === 1 ? one : many}`;
}

/**
 * @param {number} part
 * @param {number} [total]
 */
export function percent(part, total = 1) {
    if (!total) return "–";
    const value = (100 * part) / total;
    if (value > 0 && value < 0.1) return "<0.1%";
    return `${Number(value.toFixed(Math.abs(value) < 10 ? 1 : 0))}%`;
}

/** @param {number | null} seconds */
export function duration(seconds) {
    if (seconds === null) return "–";
    const rounded = Math.round(seconds);
    return rounded < 60 ? `${rounded} s` : `${Math.floor(rounded / 60)} min ${rounded % 60} s`;
}

/** @param {string | number | Date} time */
export function day(time) {
    return days.format(new Date(time));
}

/** @param {string | number | Date} time */
export function moment(time) {
    return `${moments.format(new Date(time))} UTC`;
}

/**
 * As the API takes a day.
 * @param {string | number | Date} time
 */
export function isoDay(time) {
    return new Date(time).toISOString().slice(0, "2030-01-31".length);
}
