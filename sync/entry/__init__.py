"""The ways into a browser's session: a link, a password, a pairing code or an invitation."""
