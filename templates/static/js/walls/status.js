const ENDINGS = { sent: "Sent", maybe_sent: "May have been sent", denied: "Denied", withdrawn: "Withdrawn", failed: "Failed" };
const LOCAL_ENDINGS = { ...ENDINGS, sent: "Carried out", maybe_sent: "May have been carried out" };

export const isOpen = ({ status }) => !(status in ENDINGS);

export function endingOf(request) {
  if (request.card.isLocal) return LOCAL_ENDINGS[request.status];
  return request.status === "sent" && request.problem ? "Partly sent" : ENDINGS[request.status];
}
