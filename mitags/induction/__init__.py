"""Tags without labels: the search, two encoders and an objective make an Inducer."""
