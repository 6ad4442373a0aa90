"""The work classifier, which `work.classify` starts."""
