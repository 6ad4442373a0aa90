import { h } from "../../core/dom.js";
import { fileSize } from "../../core/format.js";
import { icon } from "../../core/icons.js";

export const chipText = (name, detail) =>
  h("span", { class: "chip-text" }, h("strong", { dir: "auto" }, name), h("span", { class: "hint" }, detail));

export const chipIcon = (name) => h("span", { class: "chip-icon" }, icon(name));

/** What was sent with a message: pictures, and links to the other files. */
export function attachedFiles(attachments = []) {
  const item = ({ type, filename, size, url }) => {
    const props = { href: url, target: "_blank", rel: "noopener", title: filename };
    if (type !== "image") return h("a", { ...props, class: "chip" }, chipIcon("file"), chipText(filename, fileSize(size)));
    return h("a", { ...props, class: "picture" }, h("img", { loading: "lazy", src: url, alt: filename }));
  };
  return attachments.length > 0 && h("div", { class: "attached" }, attachments.map(item));
}
