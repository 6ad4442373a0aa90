"""How any process that an agent can influence is started."""
