// Whoever gets here is not signed in, also if their device was revoked.
import { forgetCopies, forgetNotifications } from "./forget.js";

await Promise.allSettled([forgetCopies(), forgetNotifications()]);
