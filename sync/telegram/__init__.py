"""The CTO's thread through a Telegram bot."""
