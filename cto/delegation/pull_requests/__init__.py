"""Following a lane's pull request on GitHub."""
