"""The files of other tools, as entries of a manifest that keep their own lines."""
