"""Images and text files that go with a message."""
