"""Running a sentence-transformers model in a worker. The parent process imports only `encoder`."""
