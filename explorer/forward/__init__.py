"""From a model to data: graphs, instances, exact sums and sampling."""
