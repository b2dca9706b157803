"""The statement worker. The parent process imports only `requests`."""
