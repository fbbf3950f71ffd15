"""Working code for the debugging exercises. The sheets say which bug each handout gets."""
