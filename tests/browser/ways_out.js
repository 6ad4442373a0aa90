/**
 * Runs in an app's page, and tries to reach a host in each way that leaves the page standing.
 * WebRTC is left out, since Chromium 156 crashes when it blocks that here.
 * @param {string} host
 */
export default async function tryEveryWayOut(host) {
  const url = `http://${host}/`;
  /** @type {(tag: string, properties: object) => any} */
  const add = (tag, properties) => document.body.appendChild(Object.assign(document.createElement(tag), properties));
  /** @type {(target: any) => Promise<unknown>} */
  const ended = (target) => new Promise((resolve) => Object.assign(target, { onload: resolve, onerror: resolve }));
  /** @type {(headers: Record<string, string>) => string} */
  const answering = (headers) => `/respond?${new URLSearchParams({ "Content-Type": "text/html", ...headers })}`;
  const redirect = answering({ status: "302", Location: `${url}redirect` });
  const workerCode = new Blob([`fetch("${url}worker").finally(() => postMessage(0))`], { type: "text/javascript" });

  const ways = [
    () => fetch(`${url}fetch`, { mode: "no-cors" }),
    () => fetch(redirect, { mode: "no-cors" }),
    () => navigator.sendBeacon(`${url}beacon`),
    () => new WebSocket(`ws://${host}/socket`),
    () => new Worker(URL.createObjectURL(workerCode)),
    () => new FontFace("a", `url(${url}font)`).load(),
    ...["img", "script", "audio", "iframe", "embed"].map((tag) => () => add(tag, { src: url + tag })),
    ...["stylesheet", "prefetch", "preconnect"].map((rel) => () => add("link", { rel, href: url + rel })),
    () => add("iframe", { name: "form" }) && add("form", { action: `${url}form`, target: "form" }).submit(),
    () => add("a", { href: "#ping", ping: `${url}ping` }).click(),
    () => add("a", { href: `${url}link`, target: "_blank" }).click(),
    () => window.open(`${url}popup`),
    () => window.open(`${url}top`, "_top"),
    () => ended(add("iframe", { src: redirect })),
    () => ended(add("iframe", { src: answering({ Refresh: `0; url=${url}refresh` }) })),
    () => ended(add("iframe", { src: answering({ Link: `<${url}header>; rel=preconnect` }) })),
    async () => {
      const policy = `img-src 'none'; report-uri ${url}report`;
      const frame = add("iframe", { src: answering({ "Content-Security-Policy": policy }) });
      await ended(frame);
      await ended(Object.assign(new frame.contentWindow.Image(), { src: "/" }));
    },
  ];
  // The host never answers, so a way that is open would never end.
  const tried = Promise.allSettled(ways.map(async (way) => way()));
  await Promise.race([tried, new Promise((resolve) => setTimeout(resolve, 15_000))]);
}
