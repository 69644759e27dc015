"""A person's own pages and files: saving, searching and managing them."""
