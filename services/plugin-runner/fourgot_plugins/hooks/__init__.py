"""The running plugins, and how each hook reaches them."""
