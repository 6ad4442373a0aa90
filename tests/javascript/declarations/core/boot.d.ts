/** What sync/views/pages.py puts in every page. */
export const boot: {
  user: { id: number; name: string; isAdmin: boolean; hasLogins: boolean; joinedAt: string };
  csrfToken: string;
  deviceId: string;
  repeatableCommands: Api.Action[];
  hasSandbox: boolean;
};
