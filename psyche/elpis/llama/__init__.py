"""The llama.cpp worker. The parent process imports only `requests`."""
