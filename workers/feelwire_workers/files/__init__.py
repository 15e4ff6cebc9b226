"""Reading users' files, in constant memory, and writing opinions for them."""
