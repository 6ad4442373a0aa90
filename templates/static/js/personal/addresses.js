export const NEW_CHAT_URL = "/chats";

/** With a `place`, the address of a message in the chat. */
export function chatUrl(sessionId, place) {
  const query = place ? `?${new URLSearchParams({ turn: place.turnId, at: place.sequence })}` : "";
  return `/chats/${sessionId}${query}`;
}

export const addressedChat = () => location.pathname.split("/")[2] ?? null;

export const draftKey = (sessionId) => `draft:${sessionId ?? "new-chat"}`;
