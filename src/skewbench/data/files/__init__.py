"""Users' files, read into data sets.

`formats` turns bytes into a `raw` table of cells, `infer` and `convert` turn those into typed
columns, and `load` is the way in.
"""
