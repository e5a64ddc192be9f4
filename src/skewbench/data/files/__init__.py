"""Users' tables, read into data sets.

`formats` and `typed` give a `raw` table of cells. `infer` decides each column's kind, `parser`
gives its values, and `features` does both for a whole table. `load` is the way in.
"""
