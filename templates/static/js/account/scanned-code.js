// The QR code carries the digits after a "#", which keeps them out of proxies' logs.
if (/^#\d{6}$/.test(location.hash)) {
  document.querySelector("[name=code]").value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  document.querySelector(".entry-form button").focus();
}
