"""Runs a model with llama.cpp, in a worker. The parent process imports only `backend` and `requests`."""
