"""The live state, written into the files that declare it. Each type's `pulled` says what it is."""
