"""Images, documents and text files that go with a message."""
