"""The public sampling functions: they validate arguments, call a kernel and gather the items."""
