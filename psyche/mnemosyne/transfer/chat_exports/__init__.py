"""Reading the conversations in a ChatGPT or Claude export."""
