// The ways in which files reach a draft.

import { h } from "../../core/dom.js";
import { iconButton } from "../../core/widgets.js";

export function filePicker(take) {
  const onchange = () => {
    take([...input.files]);
    input.value = "";
  };
  const input = h("input", { type: "file", multiple: true, hidden: true, onchange });
  return [iconButton("paperclip", "Attach files", () => input.click(), "attach"), input];
}

export function takePastedFiles(input, take) {
  input.addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    // An office program copies text along with a picture of it, and the text is what was meant.
    if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    take([...files]);
  });
}

export function takeDroppedFiles(zone, take) {
  const on = (type, handle) =>
    zone.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      handle(event);
    });
  on("dragover", () => zone.classList.add("dropping"));
  on("dragleave", ({ relatedTarget }) => zone.contains(relatedTarget) || zone.classList.remove("dropping"));
  on("drop", ({ dataTransfer }) => {
    zone.classList.remove("dropping");
    take([...dataTransfer.files]);
  });
}
