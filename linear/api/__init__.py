"""Linear's HTTP interface. Nothing here reads the database."""
