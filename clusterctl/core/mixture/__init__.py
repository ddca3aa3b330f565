"""Gaussian mixtures: 14 covariance shapes, gaps, weights and a variational fit, on one EM."""
