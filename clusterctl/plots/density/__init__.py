"""Pictures of DBSCAN and HDBSCAN fits."""
