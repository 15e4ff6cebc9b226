"""The whole pipeline, offline, on a bundled stream about invented brands."""
