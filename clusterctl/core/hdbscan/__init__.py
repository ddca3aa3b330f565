"""HDBSCAN: clusters of any shape and density, and noise (Campello, Moulavi and Sander 2013).

    spanning tree -> levels -> condensed tree -> selected clusters -> model

When no minimum cluster size is given, `size` chooses one by the `evidence` for its clusters.
"""
