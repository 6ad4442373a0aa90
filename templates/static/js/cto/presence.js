import { boot } from "../core/boot.js";
import { fill, h } from "../core/dom.js";
import { initial } from "../core/widgets.js";

const MOST_FACES = 3;
const names = new Intl.ListFormat("en");

/** The others who have the thread open. */
export function presence(socket, seat, signal, onclick) {
  const element = h("button", { type: "button", class: "presence", hidden: true, onclick });
  function show(users) {
    const others = users.filter((name) => name !== boot.user.name);
    const more = others.length - MOST_FACES;
    element.hidden = !others.length;
    element.title = element.ariaLabel = `Also here: ${names.format(others)}`;
    fill(element, others.slice(0, MOST_FACES).map(initial), more > 0 && h("span", {}, `+${more}`));
  }
  socket.on("chat_presence", ({ sessionId, users }) => sessionId === seat.state?.sessionId && show(users), signal);
  socket.on("down", () => show([]), signal);
  return element;
}
