// Opens a preview if this browser enforces the page's Connection-Allowlist, and otherwise shows a warning.

const checking = /** @type {HTMLElement} */ (document.getElementById("checking"));
const { open = "", listed = "" } = checking.dataset;

/** @param {string} path */
const canReach = (path) =>
  fetch(path, { cache: "no-store" }).then(
    () => true,
    () => false,
  );

// The listed path shows that it is not the network that fails.
const [reachesListed, reachesUnlisted] = await Promise.all([canReach(listed), canReach("/healthz")]);
if (reachesListed && !reachesUnlisted) {
  location.replace(open);
} else {
  checking.hidden = true;
  document.querySelectorAll("[data-warning]").forEach((part) => part.removeAttribute("hidden"));
}
