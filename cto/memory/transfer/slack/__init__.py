"""Reading the public channels of a Slack export."""
