import { svg } from "./dom.js";

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const RING = circle(12, 12, 9);

const PATHS = {
  alert: `${RING}M12 7.5v5.5M12 16.5v.01`,
  archive: "M3.5 5h17v4h-17zM5 9v10h14V9M10 13h4",
  arrowDown: "M12 5v14M6 13l6 6 6-6",
  arrowLeft: "M19 12H5M11 6l-6 6 6 6",
  arrowUp: "M12 19V5M6 11l6-6 6 6",
  bookmark: "M6.5 4h11v16L12 16l-5.5 4z",
  branch: `M7 8v8M17 10c0 4-10 1.5-10 6${circle(7, 5.5, 2.2)}${circle(7, 18.5, 2.2)}${circle(17, 7.5, 2.2)}`,
  briefcase: "M4 8h16v11H4zM9 8V5h6v3M4 13h16",
  chat: "M4 5h16v11h-9l-4 4v-4H4z",
  check: "M5 12.5l4.5 4.5L19 7.5",
  chevron: "M9.5 6l6 6-6 6",
  clock: `${RING}M12 7.5V12l3 2`,
  close: "M6 6l12 12M18 6L6 18",
  code: "M8.5 7l-5 5 5 5M15.5 7l5 5-5 5",
  compass: `${RING}M15.5 8.5l-2 5-5 2 2-5z`,
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  eraser: "M8.5 19.5L4 15 14.5 4.5 20.5 10.5l-9 9zM9 10l6 6M11.5 19.5H20",
  expand: "M14 4.5h5.5V10M10 19.5H4.5V14M19.5 4.5L14 10M4.5 19.5L10 14",
  file: "M6 3.5h8l4.5 4.5v12.5H6zM13.5 3.5v5h5M9 13h6M9 16.5h6",
  folder: "M3.5 6h6l2 2.5h9V19h-17z",
  import: "M12 4v10M8 10.5l4 4 4-4M4.5 15v4.5h15V15",
  issue: "M3.5 6h17v3.5a2.5 2.5 0 0 0 0 5V18h-17v-3.5a2.5 2.5 0 0 0 0-5zM10 10.2h4M10 13.8h4",
  keyboard: "M3 6.5h18v11H3zM7 10.5v.01M10.3 10.5v.01M13.7 10.5v.01M17 10.5v.01M8 14h8",
  list: "M9 6.5h11M9 12h11M9 17.5h11M4.5 6.5v.01M4.5 12v.01M4.5 17.5v.01",
  mail: "M3.5 5.5h17v13h-17zM4 6.5l8 6.5 8-6.5",
  menu: "M4 7h16M4 12h16M4 17h16",
  minus: `${RING}M8 12h8`,
  more: `${circle(5.5, 12, 0.8)}${circle(12, 12, 0.8)}${circle(18.5, 12, 0.8)}`,
  paperclip: "M17 7.5v8a5 5 0 0 1-10 0V7a3.3 3.3 0 0 1 6.6 0v8.3a1.6 1.6 0 0 1-3.2 0V8",
  pencil: "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  pin: "M8 4h8M9.5 4v6l-3 4.5h11l-3-4.5V4M12 14.5v6",
  plus: "M12 5v14M5 12h14",
  question: `${RING}M9.5 9.7a2.5 2.5 0 1 1 3.8 2.1c-.8.5-1.3.9-1.3 1.7M12 16.6v.01`,
  retry: "M4.5 4.5v5h5M4.8 9.5A7.7 7.7 0 1 1 4.7 14",
  search: `${circle(10.5, 10.5, 6.5)}M15.5 15.5L20 20`,
  shield: "M12 3.5l7.5 2.5v6c0 4-3 7-7.5 8.5C7.5 19 4.5 16 4.5 12V6z",
  signOut: "M10 4.5H5v15h5M15 8l4 4-4 4M19 12H9.5",
  sliders: `M4 7.5h8.5M17.5 7.5H20M4 16.5h2.5M11.5 16.5H20${circle(15, 7.5, 2.5)}${circle(9, 16.5, 2.5)}`,
  smile: `${RING}M8.5 14.5c2 2.2 5 2.2 7 0M9 10v.01M15 10v.01`,
  spark: "M12 3.5l2.2 6.3 6.3 2.2-6.3 2.2-2.2 6.3-2.2-6.3L3.5 12l6.3-2.2z",
  spinner: "M12 4a8 8 0 1 1-8 8",
  stop: "M7.5 7.5h9v9h-9z",
  terminal: "M3.5 5h17v14h-17zM7.5 9.5l3 2.5-3 2.5M13 15h3.5",
  trash: "M4.5 7h15M9.5 7V4.5h5V7M6.5 7l1 13h9l1-13M10.3 11v5.5M13.7 11v5.5",
};

export function icon(name) {
  const attributes = { viewBox: "0 0 24 24", class: `icon icon-${name}`, "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: PATHS[name] }));
}
