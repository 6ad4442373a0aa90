"""Who the CTO is: its record, its personalities and its onboarding."""
