"""What is known of vendors, their models and their prices, and of the runtimes on this machine."""
