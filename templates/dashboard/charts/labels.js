// Labels that never overlap: whoever asks first gets the room.

/** @typedef {{left: number, top: number, right: number, bottom: number}} Box */

/**
 * @param {string} text
 * @param {number} most Characters.
 */
export function shorten(text, most) {
    const characters = [...text];
    return characters.length > most ? `${characters.slice(0, most - 1).join("").trimEnd()}…` : text;
}

/**
 * Breaks a name into three lines at most, after its commas and between words.
 * @param {string} text
 * @param {number} most Characters in a line.
 */
export function linesOf(text, most) {
    /** @type {string[]} */
    const lines = [];
    for (const word of text.split(/(?<=[ /-])/)) {
        const last = lines.at(-1);
        if (last === undefined || last.endsWith(", ") || (last + word).trimEnd().length > most) lines.push(word);
        else lines[lines.length - 1] += word;
    }
    return [...lines.slice(0, 2), lines.slice(2).join("")].filter(Boolean).map((line) => shorten(line.trim(), most + 3));
}

export class Room {
    /**
     * @param {number} width
     * @param {number} height
     */
    constructor(width, height) {
        this.width = width;
        this.height = height;
        /** @type {Box[]} */
        this.taken = [];
    }

    /**
     * Takes a box of this size about a point, if it is in view and free.
     * @param {number} x
     * @param {number} y
     * @param {number} width
     * @param {number} height
     */
    take(x, y, width, height) {
        const box = { left: x - width / 2, top: y - height / 2, right: x + width / 2, bottom: y + height / 2 };
        if (box.left < 0 || box.top < 0 || box.right > this.width || box.bottom > this.height) return false;
        const meets = (/** @type {Box} */ other) =>
            other.left < box.right && box.left < other.right && other.top < box.bottom && box.top < other.bottom;
        if (this.taken.some(meets)) return false;
        this.taken.push(box);
        return true;
    }
}
