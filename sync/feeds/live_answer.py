"""Rendering an answer while it streams."""

from adeproj.chat.transcript.markdown import Rendered, render_blocks


class LiveAnswer:
    """An answer that is being streamed. A block that is closed is not rendered again until the answer ends."""

    def __init__(self, item_id: str, turn_id: str) -> None:
        self.item_id, self.turn_id = item_id, turn_id
        self.text = ""
        self.sequence = 0
        self.blocks: list[str] = []
        self.closed = 0
        """How many of the blocks will stay as they are."""
        self.final = False
        self._open_from = 0

    @property
    def open_length(self) -> int:
        return len(self.text) - self._open_from

    @property
    def has_open_code(self) -> bool:
        return "```" in self.text[self._open_from :] or "~~~" in self.text[self._open_from :]

    def render(self, *, final: bool) -> None:
        if final:  # once more as a whole, since a late line can define an earlier link
            self._open_from, self.closed, self.final = 0, 0, True
        lines = self.text[self._open_from :].replace("\r\n", " \n").replace("\r", "\n").split("\n")
        rendered = render_blocks(self.text[self._open_from :])
        self.blocks = self.blocks[: self.closed] + [html for _, html in rendered]
        # Half a line can't close the block before it: "2" may yet become the list item "2.".
        begun = [line for line, _ in rendered if line < len(lines) - 1]
        if not final and len(begun) > 1:
            self.closed += len(begun) - 1
            self._open_from += sum(len(line) + 1 for line in lines[: begun[-1]])

    def since(self, start: int) -> Rendered:
        blocks = self.blocks[start:]
        return Rendered(item_id=self.item_id, turn_id=self.turn_id, sequence=self.sequence, start=start, blocks=blocks)
