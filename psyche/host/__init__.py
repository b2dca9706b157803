"""The process that holds a home's mind, for any number of clients."""
