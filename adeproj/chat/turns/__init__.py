"""A chat's turns as rows. `queue` takes a message in, `history` gives past ones back, and the rest steer them."""
