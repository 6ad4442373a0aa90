"""Personal chats on a running server."""

import base64
import io
import itertools

from PIL import Image

from tests.support.product import ALPHA, Cto
from tests.support.waiting import until

_numbers = itertools.count(1)


def new_user(product):
    """The token of a user who is in no project."""
    product.cli("user", "add", name := f"user-{next(_numbers)}")
    return product.cli("token", "create", "--user", name)


def picture(kind="PNG", size=(40, 30), **options):
    Image.new("RGB", size, "teal").save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def upload(data, filename):
    return {"data": base64.b64encode(data).decode(), "filename": filename}


class Personal(Cto):
    """`chat.*` stands for `personalChats.*`, so that the helpers of project chats work here."""

    def __init__(self, product, token=None, selection=ALPHA, **settings):
        super().__init__(product, None, None)
        self.token = token or product.token
        self.created = product.call("personalChats.create", selection | settings, token=self.token)
        self.session_id = self.created["sessionId"]
        self.root = product.home / "personal-chats/workspaces" / self.session_id

    def call(self, action, args=None, **options):
        return self.product.call(*self._request(action, args), **{"token": self.token} | options)

    def refusal(self, action, args=None, **options):
        reply = self.product.post(*self._request(action, args), **{"token": self.token} | options)
        assert 400 <= reply.status_code < 500, reply.text
        return reply.json()["error"]["message"]

    def _request(self, action, args):
        has_none = action in ("chat.list", "chat.search", "chat.saveTempAttachment", "chat.getImageDataUrl")
        return action.replace("chat.", "personalChats."), ({} if has_none else {"sessionId": self.session_id}) | (
            args or {}
        )


class Terminal:
    def __init__(self, chat, opened=None, **size):
        self.chat, self.id = chat, (opened or chat.call("chat.terminalCreate", size))["ptyId"]

    def call(self, action, **args):
        return self.chat.call(f"chat.terminal{action}", {"ptyId": self.id, **args})

    def shows(self, text):
        """All that it shows, once this is among it."""
        return until(lambda: text in (shown := self.call("Read")["text"]) and shown, f"the terminal shows {text!r}")

    def run(self, command):
        """What it shows once the command has ended."""
        self.call("Write", data=f"{command}; echo end-$(({(number := next(_numbers))}))\r")
        return self.shows(f"end-{number}")
