"""The index worker. The parent process imports only `requests`."""
