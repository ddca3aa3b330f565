"""Approximate nearest neighbours, for tables too large and wide to compare every pair of rows.

Points are rounded to 16-bit integers (`codes`) and put in `cells` of up to 32. Each point probes a
few cells (`candidates`), and then more, until a sample shows that the recall is enough (`search`).
All distances are integers, so no result depends on the threads or on the order of any sum.
"""
