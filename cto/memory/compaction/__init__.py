"""What is saved before the model's context is dropped. It starts at `flush`."""
