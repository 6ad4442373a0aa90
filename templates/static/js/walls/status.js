const ENDINGS = { sent: "Sent", maybe_sent: "May have been sent", denied: "Denied", failed: "Failed" };

export const isOpen = ({ status }) => !(status in ENDINGS);

export const endingOf = ({ status, problem }) => (status === "sent" && problem ? "Partly sent" : ENDINGS[status]);
