import itertools

from tests.support.personal import Personal

_numbers = itertools.count(1)


class Person:
    """A user who is in no project."""

    def __init__(self, product, new_visitor):
        self.name, self._product, self._new_visitor = f"person-{next(_numbers)}", product, new_visitor
        product.cli("user", "add", self.name)
        self.token = product.cli("token", "create", "--user", self.name)

    def new_chat(self, **settings):
        return Personal(self._product, self.token, **settings)

    def chats(self):
        return self._product.call("personalChats.list", token=self.token)["sessions"]

    def visit(self, chat=None, screen="desktop", **options):
        path = f"/chats/{chat.session_id}" if chat else "/"
        return self._new_visitor(screen, **options).visit(self._product, path, self.name)
