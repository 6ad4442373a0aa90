"""The HTTP views: the pages, the REST commands and the files that they link to."""
