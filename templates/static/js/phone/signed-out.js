// Whoever gets here is not signed in, also if their device was revoked.
// Drafts and unsent messages stay: they exist nowhere else, and only their author's pages read them.
import { forgetCopies, forgetNotifications } from "./forget.js";

await Promise.allSettled([forgetCopies(), forgetNotifications()]);
