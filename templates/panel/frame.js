// Reports clicks in the frame, whose links would otherwise name the frame as their referrer.
// Nothing here may speak to the embedding page.
(() => {
  "use strict";
  const script = /** @type {HTMLScriptElement} */ (document.currentScript);

  /** @param {MouseEvent} event */
  function reportClick(event) {
    const link = event.target instanceof Element && event.target.closest("a");
    if (!link || event.button > 1) return;
    const referrer = script.dataset.page ?? "";
    const place = String([...document.links].indexOf(link) + 1);
    const fields = new URLSearchParams({ kind: "view", url: link.href, referrer, ahead: "1", place });
    navigator.sendBeacon(new URL("beacon", script.src), fields);
  }

  addEventListener("click", reportClick);
  addEventListener("auxclick", reportClick);
})();
