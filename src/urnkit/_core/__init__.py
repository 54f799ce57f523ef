"""Low-level infrastructure: random sources, scratch buffers, signal polling and errors."""
