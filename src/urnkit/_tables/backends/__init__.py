"""One adapter for each data frame library, behind `protocol.FrameBackend`."""
