"""What happened in a project while a person was away. It is made from the records, with no model."""
