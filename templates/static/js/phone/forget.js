export const PRIVATE = "ade-private-";

export async function forgetCopies() {
  for (const name of (await globalThis.caches?.keys()) ?? []) if (name.startsWith(PRIVATE)) await caches.delete(name);
}

export async function forgetNotifications() {
  const registration = await navigator.serviceWorker?.getRegistration();
  for (const notification of (await registration?.getNotifications?.()) ?? []) notification.close();
  await navigator.clearAppBadge?.();
}
