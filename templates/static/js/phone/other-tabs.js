// A tab that outlived its sign-in would go on showing its user's drafts, and can send nothing. So it is loaded again.

import { boot } from "../core/boot.js";

const signIns = new BroadcastChannel("adeproj-sign-ins");
signIns.addEventListener("message", ({ data }) => data !== boot.deviceId && location.reload());
signIns.postMessage(boot.deviceId);
