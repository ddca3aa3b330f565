"""Mixtures: 14 covariance shapes, categories, noise, gaps and a variational fit, on one EM."""
