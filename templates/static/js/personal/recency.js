const PERIODS = [
  ["Today", 0],
  ["Yesterday", 1],
  ["Previous 7 days", 7],
  ["Previous 30 days", 30],
];
const month = new Intl.DateTimeFormat(undefined, { month: "long", year: "numeric" });

function periodOf(timestamp) {
  const date = new Date(timestamp);
  const now = new Date();
  const midnight = (daysAgo) => new Date(now.getFullYear(), now.getMonth(), now.getDate() - daysAgo);
  return PERIODS.find(([, daysAgo]) => date >= midnight(daysAgo))?.[0] ?? month.format(date);
}

/** Pairs of a heading and its chats, with the pinned ones first. The chats come the latest first. */
export function byRecency(chats) {
  const groups = new Map([["Pinned", []]]);
  for (const chat of chats) {
    const heading = chat.pinned ? "Pinned" : periodOf(chat.lastActivityAt);
    if (!groups.has(heading)) groups.set(heading, []);
    groups.get(heading).push(chat);
  }
  return [...groups].filter(([, some]) => some.length);
}
