"""Training word vectors, from nothing or onward from the shipped ones."""
