"""HDBSCAN: clusters of any shape and density, and noise (Campello, Moulavi and Sander 2013).

    spanning tree -> levels -> condensed tree -> selected clusters -> model

`size` chooses the minimum cluster size, and `fringe` extends the clusters, when no size is given.
"""
