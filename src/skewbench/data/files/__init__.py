"""Users' files, read into data sets.

bytes (`unpack`) -> cells as text (`formats`) -> typed columns (`infer`, `convert`) -> `load`.
"""
