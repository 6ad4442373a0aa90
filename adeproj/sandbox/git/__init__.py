"""Letting git work in a sandbox as it does for the user (`view`), and confining the server's own (`own_git`)."""
