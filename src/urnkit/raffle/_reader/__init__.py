"""Reading of entry files. `pipeline` describes the stages."""
