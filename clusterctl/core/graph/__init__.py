"""Clusters as the communities of a graph that joins each row to its nearest neighbours."""
