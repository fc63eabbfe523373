// D3 5, which the build takes from Debian's package. Its bundle is no module, and leaves a global.
import "./d3.min.js";

/** @type {typeof import("d3")} */
export const d3 = Reflect.get(globalThis, "d3");
