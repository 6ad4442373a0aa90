"""A chat's events: `events` has their shapes, `eventlog` appends them, and `pager` reads them back."""
