"""Users, their tokens and sign-in links, and encrypted secrets."""
