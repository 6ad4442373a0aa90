/** What the server put in the page: the user, the CSRF token and the page's own data. */
export const boot = JSON.parse(document.getElementById("boot").textContent);
