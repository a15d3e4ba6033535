"""The groups of attributes that describe a job without XML, each with its place in `config.xml`.

Each group edits a copy of the live document, so whatever is not declared stays as it is.
"""
