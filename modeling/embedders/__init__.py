"""What turns the units of a batch into features, for a tagger to stack."""
