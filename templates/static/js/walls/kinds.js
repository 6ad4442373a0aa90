// How each kind of outward act is shown. A kind that this page does not know is shown field by field.

const FORCE = ({ overwrites }) => `Yes. It discards ${overwrites ? `what ends at ${overwrites}` : "whatever is there"}`;

const KINDS = {
  email: {
    name: "Email",
    icon: "mail",
    headline: ({ subject, to }) => `${subject} → ${to.join(", ")}`,
    rows: ({ to, subject }, from) => ({ From: from, To: to.join(", "), Subject: subject }),
    body: "body",
    editable: { to: "To", subject: "Subject", body: "Body" },
  },
  message: {
    name: "Channel message",
    icon: "chat",
    headline: ({ text, to }) => `${text} → ${to}`,
    rows: ({ to }) => ({ To: to }),
    body: "text",
    editable: { text: "Text" },
  },
  push: {
    name: "Push",
    icon: "arrowUp",
    headline: ({ branch, to }) => `${branch} → ${to}`,
    rows: (push) => ({
      To: push.to,
      Branch: push.branch,
      Commit: `${push.commit}, with its history`,
      Title: push.title,
      Force: push.force && FORCE(push),
    }),
  },
};

export const kindOf = ({ kind, payload }) =>
  (kind === "push" && payload.force ? { ...KINDS.push, name: "Force-push" } : KINDS[kind]) ?? {
    name: kind,
    icon: "shield",
    headline: () => kind,
    rows: (payload) => Object.fromEntries(Object.entries(payload).map(([key, each]) => [key, JSON.stringify(each)])),
  };
