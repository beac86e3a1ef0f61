"""Makes the word vectors and the answer map that recall uses."""
