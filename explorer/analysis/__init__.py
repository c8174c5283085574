"""Judging fits: experiments, sweeps, scores and uncertainty."""
