"""An independent JavaScript implementation of docs/raffle-format.md, with no DOM dependency."""
