"""What sockets can follow. A process reads each feed once, and its `hub` shares that among them."""
