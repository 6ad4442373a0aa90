import { command } from "./api.js";

/** The account's time zone. One who has chosen none gets the browser's, if the server knows that. */
export async function ownTimeZone() {
  const account = await command("account.get");
  if (account.timeZoneChosen) return account.timeZone;
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  return (await command("account.update", { timeZone }).catch(() => account)).timeZone;
}

/** The zone in which the pages show times. A browser that can't name its own gives UTC. */
export function browserTimeZone() {
  const { timeZone = "UTC" } = Intl.DateTimeFormat().resolvedOptions();
  return timeZone === "Etc/Unknown" ? "UTC" : timeZone;
}
