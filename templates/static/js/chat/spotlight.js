const MARKED_MS = 4000;
const MOST_MATCHES = 200;

let putOut = () => {};

/** Marks a message for a moment, and these words in it. Returns the range of the first of them, if any. */
export function spotlight(element, words) {
  putOut();
  const ranges = rangesOf(words, element);
  element.classList.add("spotlit");
  CSS.highlights?.set("found", new Highlight(...ranges));
  const timer = setTimeout(() => putOut(), MARKED_MS);
  putOut = () => {
    clearTimeout(timer);
    element.classList.remove("spotlit");
    CSS.highlights?.delete("found");
  };
  return ranges[0];
}

function rangesOf(words, element) {
  if (!words.length) return [];
  const pattern = new RegExp(words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"), "g");
  const ranges = [];
  for (const prose of element.querySelectorAll(".bubble, .markdown")) {
    const walker = document.createTreeWalker(prose, NodeFilter.SHOW_TEXT);
    while (ranges.length < MOST_MATCHES && walker.nextNode()) {
      for (const match of walker.currentNode.data.matchAll(pattern)) {
        const range = new Range();
        range.setStart(walker.currentNode, match.index);
        range.setEnd(walker.currentNode, match.index + match[0].length);
        ranges.push(range);
      }
    }
  }
  return ranges;
}
